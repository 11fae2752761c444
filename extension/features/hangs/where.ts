import { byActivity } from '../../core/activity';
import type { Process } from '../../core/job';
import { launchesOf } from '../../core/launches';
import { nameRanks } from '../../core/rank-set';
import { secondsSoFar } from '../../core/totals';
import { formatSeconds } from '../../core/wording';
import { findWaits, type Wait } from './waits';
import { World } from './world';

/** A call that has lasted less than this is not reported as a wait. */
const MIN_WAIT_SECONDS = 0.5;

/** What each process is doing. Ranks that do the same get the same words, with how long they have waited, and for whom. */
export function activitiesOf(processes: readonly Process[]): Map<Process, string> {
  const waits = new Map<Process, Wait>();
  for (const launch of launchesOf(processes).values()) {
    for (const wait of findWaits(new World(launch))) waits.set(wait.process, wait);
  }
  const activities = new Map<Process, string>();
  for (const [activity, alike] of byActivity(processes)) {
    for (const set of launchesOf(alike).values()) {
      const wait = describeWait(set.flatMap((one) => (one.state === 'in-call' && waits.get(one)) || []));
      for (const process of set) activities.set(process, activity + wait);
    }
  }
  return activities;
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
