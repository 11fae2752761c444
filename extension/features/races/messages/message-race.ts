import { hasCalled } from '../../../core/calls';
import type { Check } from '../../../core/checks/check';
import { remember } from '../../../core/collections';
import type { Finding } from '../../../core/finding';
import type { Process } from '../../../core/job';
import { Pacer } from '../../../core/pacer';
import { isInInstalledLibrary, lineKeyOf } from '../../../core/sites';
import { callAt, formatCount } from '../../../core/wording';
import { alsoOn, describeAmount, FindingCollector } from '../../misuse';
import { RaceFinder } from './race-finder';
import type { Race } from './wildcards';

/** Each event that waits may hold a clock with an entry for each rank. */
const MAX_BACKLOG = 200_000;
const MAX_RANKS = 1024;

/** Finds the receives and probes from any source that another rank's message could have matched. */
export const checkMessageRaces: Check = (recording) => {
  const positions = new Map<number, number>();
  const lines = new Map<string, { race: Race; ranks: Set<number> }>();
  let finder: RaceFinder | undefined;
  let isOver = false;
  let isPartial = false;

  const report = (race: Race): void => {
    const { site } = race.wildcard;
    // Without source lines, further addresses would tell the user no more.
    const line = remember(lines, site.location ? lineKeyOf(site) : '', () => ({
      race,
      ranks: new Set<number>(),
    }));
    if (race.misfit && !line.race.misfit) line.race = race;
    line.ranks.add(race.rank);
  };

  /** Reads a page of each rank's events. Returns whether there may be more. */
  const readRound = async (
    races: RaceFinder,
    processes: readonly Process[],
    pacer: Pacer,
  ): Promise<boolean> => {
    let hasMore = false;
    for (const process of processes) {
      const position = positions.get(process.id) ?? 0;
      if (position === Infinity) continue;
      const { events, next, more } = await recording.events(process, position);
      const end = events.find((event) => event.kind === 'end');
      positions.set(process.id, end ? Infinity : next);
      hasMore ||= more && !end;
      const mayCancel = hasCalled(process, 'cancel');
      for (const event of end ? events.slice(0, events.indexOf(end) + 1) : events)
        races.add(process.rank, event, mayCancel);
      races.advance();
      isOver = end?.reason === 'unfollowed' || races.backlog > MAX_BACKLOG;
      isPartial ||= isOver || end !== undefined;
      // The message that was missed may have been sent long before.
      if (end?.reason === 'unfollowed') lines.clear();
      if (isOver) return false;
      if (pacer.due) await pacer.rest();
    }
    return hasMore;
  };

  return async ({ signal } = {}) => {
    const { phase } = recording.snapshot;
    const processes = recording.snapshot.processes.filter(({ mpi }) => mpi);
    const size = processes[0]?.mpi?.worldSize ?? 0;
    if (!processes.some(mayRace)) return { findings: [], unchecked: [] };
    if (size > MAX_RANKS)
      return {
        findings: [],
        unchecked: [`Launches of over ${formatCount(MAX_RANKS)} ranks are not checked for message-race.`],
      };
    if (!isOver) {
      const races = (finder ??= new RaceFinder(size, report));
      const pacer = new Pacer();
      for (let hasMore = true; hasMore && !signal?.aborted;)
        hasMore = await readRound(races, processes, pacer);
      if (phase !== 'running' && !signal?.aborted && !isPartial) races.conclude();
      isOver ||= phase !== 'running';
    }
    if (isOver) finder = undefined;
    return {
      findings: [...lines.values()].flatMap(({ race, ranks }) => toFinding(race, [...ranks])),
      unchecked: isPartial ? ['The check for message-race covers only the start of the job.'] : [],
    };
  };
};

/** Whether the user's code receives or probes from any source, and there are two ranks to send. */
function mayRace(process: Process): boolean {
  const hasWildcard = process.sites.some(
    ({ site, peers }) => !isInInstalledLibrary(site) && peers.some(({ peer }) => peer === 'any'),
  );
  // The totals of an exchange are by its destination.
  return (
    (hasWildcard || process.metadata.about('message.any-source').length > 0) &&
    ((process.mpi?.worldSize ?? 0) > 2 || process.channels().some(({ peer }) => peer === process.rank))
  );
}

function toFinding({ rank, wildcard, rival, misfit, leader }: Race, ranks: readonly number[]): Finding[] {
  const { site, posting, message } = wildcard;
  const [low, high] = [Math.min(message.sender, rival.sender), Math.max(message.sender, rival.sender)];
  const room = posting.receive ? describeAmount(posting.receive) : '';
  const sentences = [
    `${callAt(site)} on rank ${rank} takes a message from any source, and could match ranks ${low} and ${high}.`,
    `It got that of ${callAt(message.posting.site)} on rank ${message.sender}, but that of ` +
      `${callAt(rival.posting.site)} on rank ${rival.sender} could have come first.`,
    misfit &&
      `That one would not have fitted: it has ${describeAmount(rival.side)}, and the receive ` +
        `${misfit === 'type' ? 'expects' : 'has room for only'} ${room}.`,
    leader
      ? `If it belongs to the message of ${callAt(leader)}, use that one's MPI_SOURCE.`
      : 'If the order matters, name the source or use another tag.',
  ];
  const collector = new FindingCollector();
  collector.add({
    kind: 'message-race',
    severity: 'info',
    ranks,
    sites: [site, rival.posting.site, message.posting.site],
    calls: [{ rank, site }],
    describe: (all) => sentences.filter(Boolean).join(' ') + alsoOn([rank], all),
  });
  return collector.findings;
}
