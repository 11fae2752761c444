export { registerBuffers } from './buffers';
export { registerNaN } from './nan';
