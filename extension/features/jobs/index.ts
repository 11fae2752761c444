export { JOB_CHECKS } from './checks';
