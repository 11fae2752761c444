export { registerFindings } from './register';
