export { registerAttach } from './attach';
export { registerDoctor } from './doctor';
export { registerReport } from './report';
export { registerRun } from './run';
