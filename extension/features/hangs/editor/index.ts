export { registerWaits } from './register';
