export { BalanceReader, type LaunchBalance, type RankBalance } from './balance';
export type { AwaitedLine } from './rank-waiting';
