export { registerKernel } from './kernel/register';
export { registerOpenCl } from './register';
