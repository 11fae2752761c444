import type { Command } from 'commander';
import { MAX_RANKS_LISTED, printJsonArray, printLines, say, table } from '../../../cli/output';
import { openLaunch, worldOption } from '../../../cli/world-option';
import type { Peer } from '../../../core/call-site';
import { groupBy } from '../../../core/collections';
import { withLaunch, worldOf } from '../../../core/launches';
import { formatRanks } from '../../../core/rank-set';
import { callAt, formatCount } from '../../../core/wording';
import { TAG_CLASSES } from '../../../generated/format';
import { listQueues, type QueueEntry } from '../queues';

const STATES: Record<QueueEntry['state'], string> = {
  unreceived: 'sent, not received',
  'pending-send': 'pending send',
  'pending-receive': 'pending receive',
};

export function registerQueues(program: Command): void {
  program
    .command('queues')
    .description('Show messages that were sent and not received, and pending sends and receives.')
    .argument('<dir>', 'a recording, live or finished')
    .option('--json', 'print JSON')
    .addOption(worldOption())
    .action(async (directory: string, flags: { json?: true; world?: number }) => {
      const { processes, gaps } = (await openLaunch(directory, flags.world)).snapshot;
      const entries = listQueues(processes);
      gaps.forEach(say);
      if (flags.json) await printJsonArray(entries.map(toJson));
      else if (entries.length > 0) await printLines(toTable(entries));
      else
        await printLines([
          processes.some(({ mpi }) => mpi)
            ? `No message is under way in what was recorded${flags.world === undefined ? '' : ` of launch ${flags.world}`}.`
            : 'No MPI call has been observed.',
        ]);
    });
}

function toJson({ state, from, to, tag, count, site, mixedTags, process }: QueueEntry): object {
  return {
    state,
    from,
    to,
    tag,
    count,
    location: site.location,
    mixedTags: mixedTags || undefined,
    world: worldOf(process),
  };
}

/** Ranks with the same peer share a row. If that leaves too many rows, as in a large ring, so do those with any peer. */
function toTable(entries: readonly QueueEntry[]): string[] {
  const restOf = ({ tag, mixedTags, count, site, communicator, process }: QueueEntry): string[] => [
    tag === null || tag < 0 ? 'any' : `${tag}${mixedTags ? ` (mod ${TAG_CLASSES})` : ''}`,
    formatCount(count),
    callAt(site),
    withLaunch(communicator ?? 'not listed', process),
  ];
  const merge = (byPeer: boolean): [QueueEntry, ...QueueEntry[]][] => [
    ...groupBy(entries, (entry) => {
      const peer = entry.state === 'pending-receive' ? entry.from : entry.to;
      return [entry.state, byPeer || typeof peer !== 'number' ? peer : 'a rank', ...restOf(entry)].join('\n');
    }).values(),
  ];
  const exact = merge(true);
  const rows = (exact.length > MAX_RANKS_LISTED ? merge(false) : exact).map((same) => [
    STATES[same[0].state],
    formatPeers(same.map(({ from }) => from)),
    formatPeers(same.map(({ to }) => to)),
    ...restOf(same[0]),
  ]);
  return [
    ...table([['State', 'From', 'To', 'Tag', 'Count each', 'Call', 'Communicator'], ...rows], [4]),
    ...(rows.length < exact.length ? ['--json lists each pair of ranks.'] : []),
  ];
}

function formatPeers(peers: readonly Peer[]): string {
  const ranks = peers.filter((peer) => typeof peer === 'number');
  return ranks.length > 0 ? formatRanks(ranks) : `${peers[0] ?? '?'}`;
}
