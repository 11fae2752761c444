import { groupBy, memoized } from '../../../core/collections';
import { type NamedProcess, titleOfProcesses, worldOf } from '../../../core/launches';
import { foldStack, type StackFrame, stackToJson } from '../../../core/stack';
import type { ProcessStacks } from '../../../core/stack-sample';
import { countOf } from '../../../core/wording';
import { keyOfFrames, type Position, positionOf } from './position';

/** One thread of some ranks of one launch, with the stack that they share. */
export interface SharedStack {
  readonly processes: readonly [NamedProcess, ...NamedProcess[]];
  /** From 1, in the order in which a rank's threads were started. Absent for the main thread. */
  readonly thread?: number;
  readonly frames: readonly StackFrame[];
  readonly cut: boolean;
  readonly position: Position;
}

/** Ranks with the same stack share one array of frames. */
export const positionOfShared = memoized(positionOf);

/** Main threads first, then by launch and rank. With `insideMpi`, frames within an MPI call count too. */
export function mergeByRank(stacks: readonly ProcessStacks[], insideMpi = false): SharedStack[] {
  const keyOf = memoized(keyOfFrames);
  const threads = stacks.flatMap(({ process, threads: all }) => {
    let others = 0;
    return all.map(({ id, frames, cut }) => {
      const position = positionOfShared(frames);
      return {
        process,
        thread: id === process.pid ? undefined : ++others,
        frames: insideMpi ? frames : position.frames,
        cut,
        position,
      };
    });
  });
  const alike = groupBy(
    threads,
    ({ process, thread, frames }) => `${process.world} ${thread} ${keyOf(frames)}`,
  );
  return [...alike.values()]
    .map(([{ process, ...first }, ...rest]): SharedStack => ({
      ...first,
      processes: [process, ...rest.map((one) => one.process)],
    }))
    .sort((a, b) => Number(a.thread !== undefined) - Number(b.thread !== undefined));
}

export function sharedStackToJson({ processes, frames, thread, cut }: SharedStack): object {
  return {
    ...stackToJson({ ranks: processes.map(({ rank }) => rank), frames, thread, cut: cut || undefined }),
    world: worldOf(processes[0]),
  };
}

/**
 * A heading and its frames for each stack. Threads of a pool are shown as one, and without `all`, threads that run
 * only a library's code are just counted.
 */
export function describeSharedStacks(shared: readonly SharedStack[], all = false): string[][] {
  const shown = shared.filter(
    ({ thread, frames, position }) =>
      all || thread === undefined || position.call || frames.some(({ library }) => !library),
  );
  const pools = groupBy(shown, (one) =>
    one.thread === undefined ? one : `${titleOfProcesses(one.processes)} ${keyOfFrames(one.frames)}`,
  );
  const entries = [...pools.values()].map(([{ processes, thread, frames, cut, position }, ...more]) => {
    const which =
      thread === undefined ? '' : more.length > 0 ? `, ${more.length + 1} threads` : `, thread ${thread}`;
    return [
      `${titleOfProcesses(processes)}${which}: in ${position.text}`,
      ...(all ? frames.flatMap((frame) => foldStack([frame])) : foldStack(frames)).map(({ text }) => text),
      ...(cut ? ['… (its callers cannot be read)'] : []),
    ];
  });
  const count = (some: readonly SharedStack[]): number =>
    some.reduce((sum, { processes }) => sum + processes.length, 0);
  const hidden = count(shared) - count(shown);
  return hidden > 0
    ? [
        ...entries,
        [
          `Not shown: ${countOf(hidden, 'thread')} with none of your code. "rankscope stacks --all" has every thread and frame.`,
        ],
      ]
    : entries;
}
