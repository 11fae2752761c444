import { remember } from '../../core/collections';
import { formatProcesses, type NamedProcess } from '../../core/launches';
import { libraryOf, type StackFrame } from '../../core/stack';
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

/** Outermost frames are the roots. Without `libraries`, a run of library frames is shown by its first alone. */
export function mergeStacks(stacks: readonly RankStack[], libraries: boolean): StackNode[] {
  const roots = new Map<string, Branch>();
  for (const { process, frames } of stacks) {
    const outermostFirst = frames.toReversed();
    let level = roots;
    for (const frame of libraries ? outermostFirst : ownPart(outermostFirst)) {
      const make = (): Branch => ({ frame, ranks: new Set(), children: new Map() });
      const branch = remember(level, keyOf(frame), make);
      branch.ranks.add(process);
      level = branch.children;
    }
  }
  return toNodes(roots);
}

function ownPart(frames: readonly StackFrame[]): StackFrame[] {
  const main = frames.findIndex(({ caller }) => caller === 'main');
  const start = main >= 0 ? main : frames.findIndex(({ library }) => !library);
  if (start < 0) return [];
  return frames.slice(start).filter(({ library }, index, kept) => !library || !kept[index - 1]?.library);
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
