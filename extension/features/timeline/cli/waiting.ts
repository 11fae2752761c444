import type { Command } from 'commander';
import { printJson, printLines, say, table } from '../../../cli/output';
import { openLaunch, worldOption } from '../../../cli/world-option';
import { formatCount, formatSeconds } from '../../../core/wording';
import { formatShare, type SiteWaiting } from '../views';
import { readWaiting } from '../waiting-report';

const NAMED_RANKS = 3;

export function registerWaiting(program: Command): void {
  program
    .command('waiting')
    .description('Show how long each call site waited for other ranks, and for which.')
    .argument('<dir>', 'a recording')
    .option('--json', 'print JSON')
    .addOption(worldOption())
    .action(listWaiting);
}

async function listWaiting(
  directory: string,
  { json, world }: { json?: true; world?: number },
): Promise<void> {
  const recording = await openLaunch(directory, world);
  const { sites, notes } = await readWaiting(recording);
  if (json) {
    await printJson({
      sites: sites.map((site) => ({ ...site, siteKey: undefined, place: undefined })),
      notes,
    });
    return;
  }
  const heading = ['Call', 'Line', 'Calls', 'Time', 'Judged', 'Waited', 'For'];
  const severalWorlds = recording.snapshot.processes.some(({ mpi, oneOfSeveral }) => mpi && oneOfSeveral);
  const rows = sites.map((site) => rowOf(site, severalWorlds));
  await printLines(
    sites.length > 0 ? table([heading, ...rows], [2, 3, 4, 5]) : ['No call waited for another rank.'],
  );
  notes.forEach(say);
}

function rowOf(site: SiteWaiting, withWorld: boolean): string[] {
  const { call, place, world, calls, seconds, judgedCalls, waitedSeconds, waitedFor } = site;
  const late = waitedFor
    .slice(0, NAMED_RANKS)
    .map((entry) => `rank ${entry.rank} (${formatShare(entry.seconds, waitedSeconds)})`);
  const waited = `${judgedCalls < calls ? '≥ ' : ''}${formatSeconds(waitedSeconds)}`;
  return [
    ...[call, withWorld ? `${place}, launch ${world}` : place, formatCount(calls), formatSeconds(seconds)],
    ...[formatShare(judgedCalls, calls), judgedCalls > 0 ? waited : 'unknown'],
    late.join(', ') + (waitedFor.length > NAMED_RANKS ? ', …' : ''),
  ];
}
