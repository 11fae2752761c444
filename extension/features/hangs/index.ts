export { checkDeadlock, HANG_CHECKS, standingDeadlocks } from './checks';
export type { RankGroup } from './dependency';
export { keepWhereRanksAre, whereRanksWere } from './stacks/at-stop';
export { type JobStacks, lastStacks } from './stacks/last-stacks';
export { describeSharedStacks, mergeByRank } from './stacks/merge';
export { describeMovements, describeSampling, findMovements, oddOnesOut } from './stacks/movement';
export { groupWaits, nameTargets } from './wait-groups';
export { findWaits, type Wait } from './waits';
export { World } from './world';
