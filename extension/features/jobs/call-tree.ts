import type { CallSite } from '../../core/call-site';
import { remember } from '../../core/collections';
import type { CallTotals, Process } from '../../core/job';
import { lineKeyOf } from '../../core/sites';
import type { SourceLocation, StackFrame } from '../../core/source';
import { libraryOf, runsOf } from '../../core/stack';
import { addTotals, NO_TOTALS } from '../../core/totals';
import { unmeasuredSiteKeys } from '../../core/unmeasured';
import { shortName } from '../../core/wording';

export const TREE_DIRECTIONS = ['top-down', 'bottom-up'] as const;
export type TreeDirection = (typeof TREE_DIRECTIONS)[number];

/** A function in the tree. */
export interface TreeFunction {
  readonly name: string;
  /** The line of the call between it and its parent: top-down in the parent, bottom-up in itself. */
  readonly location: SourceLocation | null;
  /** The file or package of a library's function. */
  readonly library: string | null;
  /** It is the MPI or OpenCL function itself. */
  readonly isCall: boolean;
}

export interface CallNode extends TreeFunction {
  /** Of all calls that are made through it. */
  totals: CallTotals;
  /** Of those paths, the one that moved most bytes. */
  busiest: { readonly site: CallSite; readonly bytes: number } | null;
  /** The library did not say how much some of them received. */
  unmeasured: boolean;
  /** In the order of their first calls. */
  readonly children: Map<string, CallNode>;
}

/** Without any line of the user's, as in a packaged application, folded libraries would leave nothing to see. */
export function needsLibraries(processes: readonly Process[]): boolean {
  return !processes.some(({ sites }) =>
    sites.some(({ site }) => site.stack.some(({ library, location }) => location && !library)),
  );
}

/** The root stands for all calls. Without `libraries`, a library is shown by the function that was called in it. */
export function callTree(
  processes: readonly Process[],
  direction: TreeDirection,
  libraries: boolean,
): CallNode {
  const paths = new Map<string, { readonly site: CallSite; totals: CallTotals }>();
  for (const { sites } of processes) {
    for (const own of sites) {
      const path = remember(paths, own.site.key, () => ({ site: own.site, totals: NO_TOTALS }));
      path.totals = addTotals(path.totals, own);
    }
  }
  const unmeasured = unmeasuredSiteKeys(processes);
  const root = toNode({ name: '', location: null, library: null, isCall: false });
  for (const { site, totals } of paths.values()) {
    const bytes = totals.bytesSent + totals.bytesReceived;
    let node = root;
    root.totals = addTotals(root.totals, totals);
    for (const step of functionsOf(site, direction, libraries)) {
      node = remember(node.children, JSON.stringify(step), () => toNode(step));
      node.totals = addTotals(node.totals, totals);
      node.unmeasured ||= unmeasured.has(lineKeyOf(site));
      if (bytes > (node.busiest?.bytes ?? 0)) node.busiest = { site, bytes };
    }
  }
  return root;
}

export function slowestFirst({ children }: CallNode): [string, CallNode][] {
  return [...children].sort(([, a], [, b]) => b.totals.seconds - a.totals.seconds);
}

function toNode(step: TreeFunction): CallNode {
  return { ...step, totals: NO_TOTALS, busiest: null, unmeasured: false, children: new Map() };
}

function functionsOf(site: CallSite, direction: TreeDirection, libraries: boolean): TreeFunction[] {
  const innermostFirst: TreeFunction[] = [
    { name: site.call, location: null, library: null, isCall: true },
    ...runsOf(site.stack).flatMap((run) => {
      // A stripped library names only the functions that it exports.
      const named = run.filter(({ caller }) => caller !== null);
      const shown = named.length === 0 ? [run[0]] : libraries ? named : named.slice(-1);
      return shown.map((frame) => toFunction(frame, libraries));
    }),
    ...(site.cut ? [{ name: 'unknown callers', location: null, library: null, isCall: false }] : []),
  ];
  if (direction === 'bottom-up') return innermostFirst;
  return innermostFirst
    .map((step, index) => ({ ...step, location: innermostFirst[index + 1]?.location ?? null }))
    .reverse();
}

function toFunction(frame: StackFrame, libraries: boolean): TreeFunction {
  const { caller, location, library } = frame;
  const name = shortName(caller ?? '');
  return {
    name: name || libraryOf(frame),
    location: library && !libraries ? null : location,
    library: library && name ? libraryOf(frame) : null,
    isCall: false,
  };
}
