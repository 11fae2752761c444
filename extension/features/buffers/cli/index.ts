export { registerBuffers } from './buffers';
