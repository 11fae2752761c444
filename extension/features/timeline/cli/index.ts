export { registerExport } from './export';
export { registerMatrix } from './matrix';
export { registerWaiting } from './waiting';
