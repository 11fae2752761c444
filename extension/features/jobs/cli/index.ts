export { registerAttach } from './attach';
export { registerDoctor } from './doctor';
export { registerHost } from './host';
export { registerOutput } from './output';
export { registerReport } from './report';
export { registerRun } from './run';
