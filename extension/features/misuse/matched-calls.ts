import { hasCalled } from '../../core/calls';
import type { Check } from '../../core/checks/check';
import type { Omission } from '../../core/checks/omission';
import type { Process } from '../../core/job';
import { STOP_CAUSES } from '../../core/matching/stop-reasons';
import { Pacer } from '../../core/pacer';
import { nameRanks } from '../../core/rank-set';
import { placeOf } from '../../core/wording';
import { unreceivedMessages } from '../hangs';
import { WorldHistory } from './world-history';

const EVENTS_PER_RANK = 4;

/** The checks that compare one rank's calls with another's. */
export const checkMatchedCalls: Check = (recording) => {
  const worlds = new Map<number, WorldHistory>();
  const positions = new Map<number, number>();

  return async ({ signal } = {}) => {
    const { processes, phase } = recording.snapshot;
    const pacer = new Pacer();
    // Read a page from each process in turn, so that few operations wait in memory for their match.
    for (let unread = processes.filter(({ mpi }) => mpi); unread.length > 0 && !signal?.aborted;) {
      const round = unread;
      unread = [];
      let unmatchedEvents = 0;
      for (const process of round) {
        const { events, next, more } = await recording.events(process, positions.get(process.id) ?? 0);
        positions.set(process.id, next);
        const world = worlds.get(process.world) ?? new WorldHistory();
        worlds.set(process.world, world);
        world.add(process, events);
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
    const collectors = all.flatMap((world) =>
      world.conclude(phase === 'running' || signal?.aborted === true),
    );
    return {
      findings: (await Promise.all(collectors.map((each) => each.harmfulFindings(recording)))).flat(),
      unchecked: explainStops(all.flatMap(({ stops }) => stops)),
      omissions: phase === 'running' ? [] : all.flatMap((world) => omissionsOf(world, processes)),
    };
  };
};

/** A line whose first messages were matched has shown its types and sizes. One that came later has not. */
function omissionsOf({ stops: [stop], unfollowed }: WorldHistory, processes: readonly Process[]): Omission[] {
  if (!stop) return [];
  const hasEndedWell = processes.every(
    (process) => process.state === 'exited' && !hasCalled(process, 'cancel'),
  );
  const leftOver = (hasEndedWell ? unreceivedMessages(processes) : []).flatMap(({ site }) =>
    site ? { site, reason: stop.reason } : [],
  );
  return [...leftOver, ...unfollowed].map(({ site, reason }) => ({
    what: 'messages at',
    place: placeOf(site),
    remedy: reason === 'busy' ? 'calls came too fast; "--capture full" checks them' : STOP_CAUSES[reason],
  }));
}

function explainStops(stops: WorldHistory['stops']): string[] {
  if (stops.length === 0) return [];
  const causes = [...new Set(stops.map(({ reason }) => reason))].map((cause) => {
    const ranks = stops.filter(({ reason }) => reason === cause).map(({ rank }) => rank);
    return `on ${nameRanks(ranks)}, ${STOP_CAUSES[cause]}`;
  });
  return [
    'The checks for type-mismatch, truncation, unreceived-message and potential-deadlock cover only the start ' +
      `of the job, and collective-mismatch only the calls kept after that: ${causes.join('; ')}.`,
  ];
}
