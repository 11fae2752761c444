export { registerReductions } from './register';
