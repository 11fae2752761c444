export { MISUSE_CHECKS } from './checks';
export { STOP_CAUSES } from './matched-calls';
export { PROBLEMS } from './problems';
export { bytesOf } from './signatures';
export { LARGEST_BACKLOG, type StopReason } from './world-history';
