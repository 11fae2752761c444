import { callOf } from '../../core/calls';
import { groupBy } from '../../core/collections';
import type { Crash } from '../../core/crash';
import type { Finding } from '../../core/finding';
import { hasEnded, type Process } from '../../core/job';
import { sortedRanks, titleOfRanks } from '../../core/rank-set';
import { distinctLocations } from '../../core/source';
import { stacksOf } from '../../core/stack';
import { callAt } from '../../core/wording';

const MAX_PLACES = 4;

/** Whether the process is ending because it was interrupted, which is no fault of the script's. */
export function isInterruption({ exception }: Crash): boolean {
  return exception?.type === 'KeyboardInterrupt';
}

/** `raised ValueError at x.py:9 in step: "density below zero".` */
export function describeException({ exception }: Crash, at: string): string {
  const { type = 'an exception', text = '', cut = false } = exception ?? {};
  const lines = text.trim().replace(/\s*\n\s*/g, ' ');
  return `raised ${type}${at}${lines ? `: "${lines}${cut ? '…' : ''}"` : ''}.`;
}

/** Adds where the other ranks wait. mpi4py takes a failed rank to `MPI_Finalize`, so no launcher ends them. */
export function withStrandedRanks(crash: Finding, world: readonly Process[]): Finding {
  const waits = world
    .filter((process) => !crash.ranks.includes(process.rank))
    .filter((process) => hasEnded(process) || process.blockedState === 'blocked')
    .flatMap(({ rank, currentCalls }) => currentCalls.map(({ site }) => ({ rank, site })))
    .filter(({ site }) => !['finalize', 'abort'].includes(callOf(site).family));
  const sentences = [...groupBy(waits, ({ site }) => callAt(site))].map(([call, alike]) => {
    const ranks = sortedRanks(alike.map(({ rank }) => rank));
    return `${titleOfRanks(ranks)} ${ranks.length > 1 ? 'were' : 'was'} left waiting in ${call}.`;
  });
  const rest = sentences.length > MAX_PLACES ? ['Others wait elsewhere.'] : [];
  return {
    ...crash,
    message: [crash.message, ...sentences.slice(0, MAX_PLACES), ...rest].join(' '),
    locations: distinctLocations([...crash.locations, ...waits.map(({ site }) => site.location)]),
    stacks: [...(crash.stacks ?? []), ...stacksOf(waits)],
    explainsHang: true,
  };
}
