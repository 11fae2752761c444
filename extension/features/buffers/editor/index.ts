export { askForRows, signalOf } from './export';
export { bufferHandlers } from './handlers';
export { registerBuffers } from './register';
export { ViewAsStore } from './view-as-store';
