export { registerDebugging } from './register';
