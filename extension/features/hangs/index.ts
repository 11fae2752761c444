export { checkDeadlock, HANG_CHECKS, standingDeadlocks } from './checks';
export type { RankGroup } from './dependency';
export { groupWaits, nameTargets } from './wait-groups';
export { findWaits, type Wait } from './waits';
export { whereRanksAre } from './where';
export { World } from './world';
