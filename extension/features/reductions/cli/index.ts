export { registerDiff } from './diff';
export { registerReductions } from './reductions';
