import type { Check } from '../../core/checks/check';
import { inLaunchOf } from '../../core/checks/per-launch';
import { movesOf } from '../../core/idle';
import type { Process } from '../../core/job';
import { launchesOf } from '../../core/launches';
import type { Recording } from '../../core/recording';
import type { Stall } from '../../core/waiting';
import { findStall } from './stall';
import { standingDeadlocks } from './standing';

/** A stall is reported, or withdrawn from ranks that make no call, once that has held for this long. */
const HOLD_MILLISECONDS = 2000;

/** The stalls stored in the recording, except those whose ranks have since moved or been proved deadlocked. */
export function standingStalls(recording: Recording): Stall[] {
  const { stalls, snapshot } = recording;
  if (stalls.length === 0) return [];
  const deadlocked = new Set(standingDeadlocks(recording).map(({ world }) => world));
  return stalls.filter(({ world, stuck }) => {
    const now = new Map(
      launchesOf(snapshot.processes)
        .get(world)
        ?.map((process) => [process.rank, process]),
    );
    const hasStayed = ({ rank, progress }: Stall['stuck'][number]): boolean => {
      const process = now.get(rank);
      return process !== undefined && movesOf(process) === progress;
    };
    return !deadlocked.has(world) && stuck.every(hasStayed);
  });
}

export const checkStall: Check = (recording) => {
  const seen = new Map<number, { readonly state: string; readonly since: number }>();
  const hasHeld = (world: number, state: string): boolean => {
    if (seen.get(world)?.state !== state) seen.set(world, { state, since: Date.now() });
    return Date.now() - (seen.get(world)?.since ?? 0) >= HOLD_MILLISECONDS;
  };
  const update = (
    world: number,
    launch: readonly Process[],
    before: Stall | undefined,
  ): Stall | undefined => {
    // The launcher is about to end a launch that has lost a rank.
    if (
      launch.some(
        ({ state, crash, stopped }) => state === 'killed' || (crash !== null && !crash.exception) || stopped,
      )
    )
      return before;
    const ranks = new Set(before?.stuck.map(({ rank }) => rank));
    if (launch.some(({ rank, idle }) => idle === false && ranks.has(rank)))
      return hasHeld(world, 'at work') ? undefined : before;
    const found = findStall(launch);
    const isSteady = hasHeld(world, JSON.stringify(found?.stuck ?? null));
    return found && isSteady && found.stuck.length > ranks.size ? found : before;
  };

  return async () => {
    const { processes, phase } = recording.snapshot;
    const launches = launchesOf(processes);
    const known = standingStalls(recording);
    const deadlocked = new Set(standingDeadlocks(recording).map(({ world }) => world));
    const all = [...launches].flatMap(([world, launch]) => {
      const before = known.find((stall) => stall.world === world);
      return (phase === 'running' && !deadlocked.has(world) ? update(world, launch, before) : before) ?? [];
    });
    if (all.length !== known.length || all.some((stall) => !known.includes(stall)))
      await recording.keepStalls(all);
    const findings = all.map(({ world, ranks, message, locations, stacks }) =>
      inLaunchOf(launches.get(world)?.[0], {
        kind: 'stall',
        severity: 'warning',
        ranks,
        message,
        locations,
        stacks,
      }),
    );
    return { findings, unchecked: [] };
  };
};
