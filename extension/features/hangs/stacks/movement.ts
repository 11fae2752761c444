import { groupBy } from '../../../core/collections';
import { type NamedProcess, nameProcesses, titleOfProcesses } from '../../../core/launches';
import { mainThreadOf, type StackSample, type ThreadStack } from '../../../core/stack-sample';
import { countOf } from '../../../core/wording';
import { keyOf } from './last-stacks';
import { positionOfShared } from './merge';
import { isOwnLine, keyOfFrames, type Position } from './position';

const MAX_GROUPS = 16;
const MAX_PLACES = 3;
const STATES = new Map([
  ['R', 'running'],
  ['S', 'asleep'],
  ['D', 'waiting for a disk'],
  ['T', 'stopped by a signal'],
]);

/** What the samples show of one rank's main thread. */
export interface Movement {
  readonly process: NamedProcess;
  /** One for each sample in which it was read. */
  readonly positions: readonly Position[];
  /** Null if it was read only once, or never. */
  readonly moved: boolean | null;
  /** `running`, `asleep`, …; empty if that changed. */
  readonly state: string;
}

export function findMovements(samples: readonly StackSample[]): Movement[] {
  const byProcess = groupBy(
    samples.flatMap(({ stacks }) => stacks),
    ({ process }) => keyOf(process),
  );
  return [...byProcess.values()].map((readings) => {
    const threads = readings.flatMap((reading): ThreadStack | [] => mainThreadOf(reading) ?? []);
    const positions = withoutCutShort(threads).map(({ frames }) => positionOfShared(frames));
    const [state = '', ...otherStates] = new Set(threads.map((thread) => thread.state));
    return {
      process: readings[0].process,
      positions,
      moved: positions.length < 2 ? null : new Set(positions.map(keyOfPosition)).size > 1,
      state: (otherStates.length === 0 && STATES.get(state)) || '',
    };
  });
}

/** A stack that could not be unwound as far as the user's code differs from the others, but is no sign of a move. */
function withoutCutShort(threads: readonly ThreadStack[]): readonly ThreadStack[] {
  const telling = threads.filter(({ cut, frames }) => !cut || frames.some(isOwnLine));
  return telling.length > 0 ? telling : threads;
}

/** A rank that stays in one call from its own line has not moved, whatever the library does meanwhile. */
function keyOfPosition({ frames, call }: Position): string {
  const own = frames.findIndex(isOwnLine);
  return keyOfFrames(call || own < 0 ? frames : frames.slice(own));
}

function standsInMpi({ moved, positions }: Movement): boolean {
  return moved === false && positions[0]?.call !== null;
}

/** Ranks that moved are one group. The others are grouped by where they are, the largest group first. */
function groupsOf(movements: readonly Movement[]): [Movement, ...Movement[]][] {
  const alike = groupBy(movements, (one) => {
    const [position] = one.positions;
    return one.moved || !position ? '' : `${standsInMpi(one) ? '' : one.state} ${keyOfPosition(position)}`;
  });
  return [...alike.values()].sort((a, b) => b.length - a.length);
}

/**
 * Where most ranks stand in MPI, those that do not, since they are what the others may wait for. Otherwise those
 * that are not where the majority is.
 */
export function oddOnesOut(movements: readonly Movement[]): NamedProcess[] {
  const known = movements.filter(({ moved }) => moved !== null);
  const outside = known.filter((one) => !standsInMpi(one));
  const [largest = [], ...others] = groupsOf(known);
  const odd =
    outside.length > 0 && 2 * outside.length <= known.length
      ? outside
      : 2 * largest.length > known.length
        ? others.flat()
        : [];
  return odd.map(({ process }) => process).sort((a, b) => a.rank - b.rank);
}

/** `4 ranks on 2 nodes, sampled 5 times in 1.7 s`. */
export function describeSampling(samples: readonly StackSample[]): string {
  const processes = samples[0]?.stacks.map(({ process }) => process) ?? [];
  const nodes = new Set(processes.map(({ host }) => host)).size;
  const seconds = ((samples.at(-1)?.unixMilliseconds ?? 0) - (samples[0]?.unixMilliseconds ?? 0)) / 1000;
  const where = nodes > 1 ? ` on ${countOf(nodes, 'node')}` : '';
  return `${countOf(processes.length, 'rank')}${where}, sampled ${countOf(samples.length, 'time')} in ${seconds.toFixed(1)} s`;
}

/** In sentences: who stands where, who moved, and who differs. */
export function describeMovements(movements: readonly Movement[]): string[] {
  const known = movements.filter(({ moved }) => moved !== null);
  const groups = groupsOf(known);
  const rest = groups.slice(MAX_GROUPS).flat();
  const unknown = movements.filter(({ moved }) => moved === null).map(({ process }) => process);
  return [
    ...groups.slice(0, MAX_GROUPS).flatMap(describeGroup),
    ...(rest.length > 0
      ? [`… and ${countOf(rest.length, 'rank')} in ${countOf(groups.length - MAX_GROUPS, 'other place')}.`]
      : []),
    ...(unknown.length > 0 ? [`Whether ${nameProcesses(unknown)} moved is not known.`] : []),
    ...conclude(known, groups.length),
  ];
}

function describeGroup(group: readonly [Movement, ...Movement[]]): string | string[] {
  const [{ moved, positions, state }] = group;
  const who = titleOfProcesses(group.map(({ process }) => process));
  const s = group.length > 1 ? '' : 's';
  if (!moved) {
    const isStopped = group.every((one) => one.state === STATES.get('T'));
    const how = state && (isStopped || !standsInMpi(group[0])) ? `, ${state}` : '';
    return `${who} ${standsInMpi(group[0]) ? 'stand' : 'stay'}${s} in ${positions[0]?.text}${how}.`;
  }
  const seen = group.flatMap((one) => one.positions);
  const places = [...groupBy(seen, ({ text }) => text)].sort(([, a], [, b]) => b.length - a.length);
  const elsewhere = places.slice(MAX_PLACES).flatMap(([, times]) => times).length;
  return [
    `${who} moved. Of ${countOf(seen.length, 'stack')}:`,
    ...places.slice(0, MAX_PLACES).map(([text, times]) => `  ${times.length} in ${text}`),
    ...(elsewhere > 0 ? [`  ${elsewhere} elsewhere`] : []),
  ];
}

function conclude(known: readonly Movement[], groups: number): string[] {
  const odd = oddOnesOut(known);
  const still = known.length > 0 && known.every(({ moved }) => !moved) ? 'No rank was seen to move. ' : '';
  if (odd.length > 0) {
    const communicates = known.some(({ moved, positions }) => moved && positions.some(({ call }) => call));
    // Stacks cannot tell one long call from many short ones on the same line.
    const doubt = communicates
      ? ' But ranks that moved are calling MPI, so the job may only be out of balance.'
      : '';
    return [
      `${still}The odd ${odd.length > 1 ? 'ones out are' : 'one out is'} ${nameProcesses(odd)}.${doubt}`,
    ];
  }
  if (known.length < 2) return [];
  return [`${still}None is the odd one out${groups > 1 ? ', since no place has most of the ranks' : ''}.`];
}
