import { createHash } from 'node:crypto';
import { keepsBuffers, reduces } from '../../../core/calls';
import type { JobSnapshot } from '../../../core/job';
import { type CallNode, callTree, needsLibraries, slowestFirst } from '../call-tree';
import type { TreeQuery, TreeRow, TreeTable } from '../protocol';

/** In a finished job, a branch with this share of the time starts open. */
const OPEN_SHARE = 0.1;

/** The rows that are in sight. While the job runs they keep their order, so that none moves under the pointer. */
export function callTreeRows({ processes, phase }: JobSnapshot, query: TreeQuery): TreeTable {
  const selected = processes.filter(({ id }) => id === query.process);
  const libraries = query.libraries ?? needsLibraries(processes);
  const root = callTree(selected.length > 0 ? selected : processes, query.direction, libraries);
  const live = phase === 'running';
  const chosen = new Map(query.open);
  const rows: TreeRow[] = [];
  const list = (parent: CallNode, above: string, level: number): void => {
    for (const [key, node] of live ? parent.children : slowestFirst(parent)) {
      if (rows.length > query.limit) return;
      const { name, location, library, isCall, unmeasured, totals, busiest, children } = node;
      const id = createHash('sha256')
        .update(above + key)
        .digest('base64url')
        .slice(0, 12);
      const isHot = !live && totals.seconds >= OPEN_SHARE * root.totals.seconds;
      const open = children.size > 0 ? (chosen.get(id) ?? (isHot || parent.children.size === 1)) : null;
      // Top-down a leaf has the buffers of one path; bottom-up the callers tell the paths apart.
      const site = isCall || query.direction === 'bottom-up' ? busiest?.site : undefined;
      rows.push({
        ...{ id, level, open, name, location, library, isCall, unmeasured, ...totals },
        siteKey: site && keepsBuffers(site) ? site.key : null,
        isReduction: site !== undefined && reduces(site),
      });
      if (open) list(node, id, level + 1);
    }
  };
  list(root, '', 1);
  return {
    rows: rows.slice(0, query.limit),
    hasMore: rows.length > query.limit,
    libraries,
    seconds: root.totals.seconds,
  };
}
