import { byActivity } from '../../core/activity';
import { type JobSnapshot, type Process, hasEnded } from '../../core/job';
import { describeLaunches, launchesOf, nameProcesses } from '../../core/launches';
import { nameRanks } from '../../core/rank-set';
import { secondsSoFar } from '../../core/totals';
import { formatSeconds } from '../../core/wording';
import { findWaits, type Wait } from './waits';
import { World } from './world';

/** A call that has lasted less than this is not reported as a wait. */
const MIN_WAIT_SECONDS = 0.5;

/**
 * One line for each set of ranks that are doing the same, with how long they have waited, and for whom. Then the
 * command of each launch that still runs, where there are several.
 */
export function whereRanksAre({ processes }: JobSnapshot): string[] {
  const waits = new Map<Process, Wait>();
  for (const launch of launchesOf(processes).values()) {
    for (const wait of findWaits(new World(launch))) waits.set(wait.process, wait);
  }
  const places = [...byActivity(processes)].flatMap(([activity, alike]) => {
    const sets = alike[0]?.state === 'in-call' ? [...launchesOf(alike).values()] : [alike];
    return sets.map(
      (set) =>
        `${nameProcesses(set)}: ${activity}${describeWait(set.flatMap((one) => waits.get(one) ?? []))}`,
    );
  });
  const living = new Set(processes.filter((process) => !hasEnded(process)).map(({ world }) => world));
  return [
    ...places,
    ...[...describeLaunches(processes)].flatMap(([world, line]) => (living.has(world) ? line : [])),
  ];
}

function describeWait(waits: readonly Wait[]): string {
  const longest = waits.reduce(
    (most, { call, process }) => Math.max(most, secondsSoFar(call, process.until)),
    0,
  );
  if (longest < MIN_WAIT_SECONDS) return '';
  const time = `${waits.length > 1 ? 'up to ' : ''}${formatSeconds(longest)}`;
  const awaitedRanks = [...new Set(waits.flatMap(({ waitsFor }) => waitsFor))].flatMap(({ ranks }) => ranks);
  return awaitedRanks.length > 0 ? `; waited ${time} for ${nameRanks(awaitedRanks)}` : `; ${time} so far`;
}
