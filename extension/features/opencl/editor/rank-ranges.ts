import { titleOfProcesses } from '../../../core/launches';
import { branchSize, inPages } from '../../../core/rank-set';
import { formatBytes, formatCount } from '../../../core/wording';
import { icon } from '../../../shell/tree-row';
import type { OpenClProcess } from '../processes';
import type { Row } from './row';

/** A row for each rank or, where they are many, for each range of ranks, with its totals. */
export function inRankRanges(
  clProcesses: readonly OpenClProcess[],
  rowOf: (clProcess: OpenClProcess) => Row,
): Row[] {
  const size = branchSize(clProcesses.length);
  if (size === 1) return clProcesses.map(rowOf);
  return inPages(clProcesses, size).map((range, index) => {
    const sum = (part: (registry: OpenClProcess['registry']) => number): number =>
      range.reduce((total, { registry }) => total + part(registry), 0);
    return {
      key: `range ${index}/${size}`,
      label: range.some(({ process }) => process.oneOfSeveral)
        ? titleOfProcesses(range.map(({ process }) => process))
        : `Ranks ${range[0]?.process.rank ?? 0}–${range.at(-1)?.process.rank ?? 0}`,
      totals: [
        `${formatCount(sum(({ totals }) => totals.alive))} alive`,
        `${formatCount(sum(({ totals }) => totals.released))} released`,
        formatBytes(sum(({ memory }) => memory.bytes)),
      ].join(' · '),
      icon: icon('layers'),
      children: () => inRankRanges(range, rowOf),
    };
  });
}
