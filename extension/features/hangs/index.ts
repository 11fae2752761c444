export { ascending, groupAlike, nameTargets, titleOf } from './alike';
export { checkDeadlock, HANG_CHECKS, standingDeadlocks } from './checks';
export { isWindowChannel } from './messages';
export type { RankGroup } from './obstacle';
export { findWaits, type Wait } from './waits';
export { whereRanksAre } from './where';
export { World } from './world';
