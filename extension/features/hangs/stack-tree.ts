import { remember } from '../../core/collections';
import { formatProcesses, type NamedProcess } from '../../core/launches';
import { libraryOf, type StackFrame } from '../../core/stack';
import { positionOfShared } from './stacks/merge';
import type { StackNode } from './views';

export interface RankStack {
  readonly process: NamedProcess;
  /** Innermost first. */
  readonly frames: readonly StackFrame[];
}

interface Branch {
  readonly frame: StackFrame;
  readonly ranks: Set<NamedProcess>;
  readonly children: Map<string, Branch>;
}

/** Outermost frames are the roots. Without `libraries`, a run of library frames is shown by its first alone, and by the MPI call that it leads to. */
export function mergeStacks(stacks: readonly RankStack[], libraries: boolean): StackNode[] {
  const roots = new Map<string, Branch>();
  for (const { process, frames } of stacks) {
    let level = roots;
    for (const frame of libraries ? frames.toReversed() : ownPart(frames)) {
      const make = (): Branch => ({ frame, ranks: new Set(), children: new Map() });
      const branch = remember(level, keyOf(frame), make);
      branch.ranks.add(process);
      level = branch.children;
    }
  }
  return toNodes(roots);
}

function ownPart(innermostFirst: readonly StackFrame[]): StackFrame[] {
  const { call, frames: shown } = positionOfShared(innermostFirst);
  const frames = shown.toReversed();
  const main = frames.findIndex(({ caller }) => caller === 'main');
  const start = main >= 0 ? main : frames.findIndex(({ library }) => !library);
  if (start < 0 && !call) return [];
  return frames
    .slice(Math.max(0, start))
    .filter(
      ({ library }, index, kept) =>
        !library || !kept[index - 1]?.library || (call && index === kept.length - 1),
    );
}

/** A rank that spins inside a library is at another address each time, so those frames merge by function. */
function keyOf({ address, caller, location, library }: StackFrame): string {
  if (location && !library) return `${caller ?? ''} ${location.file}:${location.line}`;
  return `${address?.module ?? location?.file ?? ''} ${caller ?? (library ? '' : (address?.offset ?? 0))}`;
}

function toNodes(level: ReadonlyMap<string, Branch>): StackNode[] {
  return [...level.values()]
    .sort((a, b) => b.ranks.size - a.ranks.size)
    .map(({ frame, frame: { caller, location, library }, ranks, children }) => ({
      name: caller?.replace(/^P(?=MPIX?_)/, '').replace(/@.*/, '') ?? 'unnamed function',
      location: library ? null : location,
      module: libraryOf(frame),
      library,
      ranks: formatProcesses([...ranks]),
      rankCount: ranks.size,
      children: toNodes(children),
    }));
}
