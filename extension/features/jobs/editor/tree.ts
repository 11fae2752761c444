import * as vscode from 'vscode';
import type { Process } from '../../../core/job';
import { type Launch, launchesOf } from '../../../core/launches';
import { branchSize, inPages } from '../../../core/rank-set';
import type { SourceLocation } from '../../../core/source';
import type { Shell, Target } from '../../../shell/shell';
import { Tree } from '../../../shell/tree';
import type { TreeRow } from '../../../shell/tree-row';
import type { Entry, Library } from './library';
import { ACTIVE_JOB, jobItem, rangeItem, rankItem } from './tree-items';

interface Place {
  readonly key: string;
  readonly entry: Entry;
  /** Positions in the snapshot's processes; absent for the job's own row. */
  readonly span?: { readonly first: number; readonly count: number };
}

export interface JobsNode extends TreeRow {
  readonly entry: Entry;
  readonly target?: Target;
  /** The line of the call that the row shows. */
  readonly location?: SourceLocation | null;
}

/** The recordings, and under each its launches and ranks. */
export function registerJobsTree(shell: Shell, library: Library): void {
  const tree = new Tree(shell, 'jobs', {
    roots: () =>
      library.entries.map((entry, index) =>
        rowAt({ key: entry.directory, entry }, index === 0, entry.job && entry.job === shell.activeJob),
      ),
  });
  const mark = new vscode.FileDecoration('●', 'The active job', new vscode.ThemeColor('textLink.foreground'));
  shell.own(
    library.onDidChange(() => tree.update()),
    vscode.window.registerFileDecorationProvider({
      provideFileDecoration: ({ scheme }) => (scheme === ACTIVE_JOB.scheme ? mark : undefined),
    }),
  );
}

function rowAt(place: Place, isNewest = false, isActive = false): JobsNode {
  const { key, entry, span } = place;
  const { job } = entry;
  const processes = processesOf(place);
  const only = span && processes.length === 1 ? processes[0] : undefined;
  const debugged = only && job?.debuggedAs(only);
  const row = {
    ...(only
      ? rankItem(only, debugged)
      : span
        ? rangeItem(processes, job)
        : jobItem(entry, isNewest, isActive)),
    key,
    entry,
    target: job && (only ? { job, process: only.id } : { job }),
    location: only && (debugged?.location ?? only.currentCalls[0]?.site.location),
    children:
      only || processes.length === 0 ? undefined : () => childrenOf(place).map((child) => rowAt(child)),
  };
  return span && !only
    ? row
    : { ...row, command: { command: 'rankscope.jobs.open', title: 'Open', arguments: [row] } };
}

function processesOf({ entry, span }: Place): readonly Process[] {
  const all = entry.job?.recording.snapshot.processes ?? [];
  return span ? all.slice(span.first, span.first + span.count) : all;
}

function launchesUnder({ entry, span }: Place, launches: readonly Launch[]): Place[] {
  const size = branchSize(launches.length);
  let next = span?.first ?? 0;
  return inPages(launches, size).map((page, index) => {
    const [first, count] = [next, page.flat().length];
    next += count;
    return { key: `launch ${index}/${size}`, entry, span: { first, count } };
  });
}

function childrenOf(place: Place): Place[] {
  const { entry, span } = place;
  const processes = processesOf(place);
  const launches = [...launchesOf(processes).values()];
  if (launches.filter(([{ mpi }]) => mpi).length > 1) return launchesUnder(place, launches);
  const total = processes.length;
  const size = branchSize(total);
  return Array.from({ length: Math.ceil(total / size) }, (_, index) => {
    const first = (span?.first ?? 0) + index * size;
    const count = Math.min(size, total - index * size);
    return { key: `${first}/${size}`, entry, span: { first, count } };
  });
}
