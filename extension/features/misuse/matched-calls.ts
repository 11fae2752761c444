import { callOf, hasCalled } from '../../core/calls';
import type { Check } from '../../core/checks/check';
import type { Omission } from '../../core/checks/omission';
import { remember } from '../../core/collections';
import { hasEnded, type Process } from '../../core/job';
import { STOP_CAUSES } from '../../core/matching/stop-reasons';
import { Pacer } from '../../core/pacer';
import { nameRanks } from '../../core/rank-set';
import type { Recording } from '../../core/recording';
import type { EventDigest } from '../../core/screens';
import { placeOf } from '../../core/wording';
import { unreceivedMessages } from '../hangs';
import { signatureKeyOf } from './signatures';
import { checkTotals, type TotalsResult } from './totals/check-totals';
import { WorldHistory } from './world-history';

const EVENTS_PER_RANK = 4;

/** The checks that compare one rank's calls with another's. */
export const checkMatchedCalls: Check = (recording) => {
  const worlds = new Map<number, WorldHistory>();
  const positions = new Map<number, number>();
  const totals = new Map<WorldHistory, TotalsResult>();

  return async ({ signal, mayWait } = {}) => {
    // The screen takes only a launch that has ended.
    if (mayWait && worlds.size === 0) return { findings: [], unchecked: [] };
    const { processes, phase } = recording.snapshot;
    const pacer = new Pacer();
    const ranks = processes.filter(({ mpi }) => mpi);
    for (const digest of worlds.size === 0 ? await screen(recording, ranks, signal) : []) {
      remember(worlds, digest.process.world, () => new WorldHistory()).addDigest(digest);
      positions.set(digest.process.id, digest.next);
    }
    // Read a page from each process in turn, so that few operations wait in memory for their match.
    for (let unread = ranks; unread.length > 0 && !signal?.aborted;) {
      const round = unread;
      unread = [];
      let unmatchedEvents = 0;
      for (const process of round) {
        const { events, next, more } = await recording.events(process, positions.get(process.id) ?? 0);
        positions.set(process.id, next);
        remember(worlds, process.world, () => new WorldHistory()).add(process, events);
        if (more) unread.push(process);
        unmatchedEvents += events.length;
        if (pacer.due) await pacer.rest();
        // Matching visits every rank, so it runs only after a number of events in proportion to the ranks.
        if (unmatchedEvents > (process === round.at(-1) ? 0 : EVENTS_PER_RANK * processes.length)) {
          for (const each of worlds.values()) await each.matchEvents(pacer);
          unmatchedEvents = 0;
        }
      }
    }
    const all = [...worlds.values()];
    for (const world of all)
      if (!signal?.aborted) await world.findCrossedCollectives(recording.types, phase === 'running');
    for (const [number, world] of worlds) {
      const members = processes.filter((process) => process.mpi && process.world === number);
      const isOver = phase !== 'running' || members.filter(hasEnded).length === members[0]?.mpi?.worldSize;
      if (isOver && world.stops.length > 0 && !totals.has(world))
        totals.set(world, await checkTotals(recording, members, signal));
    }
    const collectors = all.flatMap((world) =>
      world.conclude(phase === 'running' || signal?.aborted === true, totals.get(world)?.faults),
    );
    return {
      findings: (await Promise.all(collectors.map((each) => each.harmfulFindings(recording)))).flat(),
      unchecked: all.flatMap((world) => explainStops(world.stops, totals.get(world))),
      omissions:
        phase === 'running' ? [] : all.flatMap((world) => omissionsOf(world, processes, totals.get(world))),
    };
  };
};

/** Empty unless the launch has ended, and the addon finds all its events in order. */
async function screen(
  recording: Recording,
  ranks: readonly Process[],
  signal?: AbortSignal,
): Promise<EventDigest[]> {
  if (ranks.length !== ranks[0]?.mpi?.worldSize || !ranks.every(hasEnded)) return [];
  const steps = recording.screens.events(ranks, signatureKeyOf);
  while (!signal?.aborted) {
    const step = await steps.next();
    if (step.done) return step.value ?? [];
  }
  return [];
}

/** A line whose first messages were matched has shown what it waits for. One that came later has not. */
function omissionsOf(
  { stops: [stop], unfollowed }: WorldHistory,
  processes: readonly Process[],
  totals: TotalsResult | undefined,
): Omission[] {
  if (!stop) return [];
  const hasEndedWell = processes.every(
    (process) => process.state === 'exited' && !hasCalled(process, 'cancel'),
  );
  const leftOver = (hasEndedWell ? unreceivedMessages(processes) : []).flatMap(({ site }) =>
    site ? { what: 'messages at', site, reason: stop.reason } : [],
  );
  const late = unfollowed.flatMap(({ rank, site, reason }) => {
    if (totals?.uncheckedMessages.has(rank) !== false) return { what: 'messages at', site, reason };
    const { family, sendMode } = callOf(site);
    return family === 'send' && sendMode === 'standard'
      ? { what: 'potential deadlocks at', site, reason }
      : [];
  });
  return [...leftOver, ...late].map(({ what, site, reason }) => ({
    what,
    place: placeOf(site),
    remedy: reason === 'busy' ? 'calls came too fast; "--capture full" checks them' : STOP_CAUSES[reason],
  }));
}

function explainStops(stops: WorldHistory['stops'], totals: TotalsResult | undefined): string[] {
  if (stops.length === 0) return [];
  const causes = [...new Set(stops.map(({ reason }) => reason))].map((cause) => {
    const ranks = stops.filter(({ reason }) => reason === cause).map(({ rank }) => rank);
    return `on ${nameRanks(ranks)}, ${STOP_CAUSES[cause]}`;
  });
  const { uncheckedMessages: messages, uncheckedCollectives: collectives } = totals ?? {};
  const sentences = [
    `The checks for unreceived-message and potential-deadlock cover only the start of the job: ${causes.join('; ')}.`,
    !totals &&
      'After that, type-mismatch, truncation and most collective-mismatch are found once the ranks have ended.',
    messages?.size &&
      `After that, a type-mismatch or truncation on ${nameRanks(messages)} may be missed, since not all messages there could be counted on both sides.`,
    collectives?.size && `After that, only the kept collectives of ${nameRanks(collectives)} were compared.`,
  ];
  return [sentences.filter(Boolean).join(' ')];
}
