export { RACE_CHECKS } from './checks';
