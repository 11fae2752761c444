export { bufferHandlers } from './handlers';
export { registerBuffers } from './register';
export { ViewAsMemory } from './view-as-store';
