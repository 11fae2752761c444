export { MISUSE_CHECKS } from './checks';
export { PROBLEMS } from './problems';
