export { Library } from './library';
export { registerJobs } from './register';
export { askForJob } from './run-job';
export { requireTrust, Runner } from './runner';
export { describeRun } from './tree-items';
