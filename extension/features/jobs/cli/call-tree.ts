import { table } from '../../../cli/output';
import type { JobSnapshot } from '../../../core/job';
import { countOf, formatBytes, formatCount, formatLocation, formatSeconds } from '../../../core/wording';
import { type CallNode, callTree, needsLibraries, slowestFirst, type TreeDirection } from '../call-tree';

/** A branch with a smaller share of the time is left out. */
const LEAST_SHARE = 0.01;

export function describeCallTree(
  { processes }: JobSnapshot,
  direction: TreeDirection,
  all: boolean,
): string[] {
  const root = callTree(processes, direction, all || needsLibraries(processes));
  const least = all ? 0 : LEAST_SHARE * root.totals.seconds;
  const rows = [['Function', 'Line', 'Calls', 'Sent', 'Received', 'Time']];
  const bytes = (count: number): string => (count > 0 ? formatBytes(count) : '');
  let leftOut = 0;
  const list = (parent: CallNode, indent: string): void => {
    for (const [, node] of slowestFirst(parent)) {
      const { calls, bytesSent, bytesReceived, seconds } = node.totals;
      if (seconds < least) {
        leftOut++;
        continue;
      }
      const line = node.location ? formatLocation(node.location) : '';
      rows.push([
        indent + node.name,
        line,
        formatCount(calls),
        bytes(bytesSent),
        node.unmeasured ? 'unknown' : bytes(bytesReceived),
        formatSeconds(seconds),
      ]);
      list(node, `${indent}  `);
    }
  };
  list(root, '');
  const rest = `… and ${countOf(leftOut, 'branch', 'branches')} below 1% of the time; --all-sites lists them, and the insides of libraries.`;
  return [...table(rows, [2, 3, 4, 5]), ...(leftOut > 0 ? [rest] : [])];
}
