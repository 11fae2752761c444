export { REDUCTION_CHECKS } from './checks';
