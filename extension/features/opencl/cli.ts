import type { Command } from 'commander';
import { wholeNumber } from '../../cli/options';
import { MAX_RANKS_LISTED, printJsonArray, printLines, say, table } from '../../cli/output';
import { openLaunch, worldOption } from '../../cli/world-option';
import { groupBy } from '../../core/collections';
import type { Process } from '../../core/job';
import { formatProcesses, titleOfProcesses, withLaunch, worldOf } from '../../core/launches';
import { countOf, formatCount, placeOf } from '../../core/wording';
import { infoOf, namedTitleOf, stateOf, traitsOf } from './describe';
import type { ObjectCollection, OpenClObject } from './object';
import { outlineOf } from './outline';
import { openClProcessesOf, type OpenClProcess } from './processes';

interface Options {
  readonly json?: boolean;
  readonly alive?: boolean;
  readonly rank?: number;
  readonly world?: number;
}

export function registerObjects(program: Command): void {
  program
    .command('objects')
    .description("List each rank's OpenCL objects, with handles, reference counts and creation lines.")
    .argument('<dir>', 'a recording')
    .option('--json', 'print every object as JSON')
    .option('--alive', 'leave out released objects')
    .option('--rank <rank>', 'only this world rank', wholeNumber)
    .addOption(worldOption())
    .action(listObjects);
}

async function listObjects(
  directory: string,
  { json = false, alive = false, rank, world }: Options,
): Promise<void> {
  const recording = await openLaunch(directory, world);
  const { snapshot } = recording;
  const clProcesses = (await openClProcessesOf(recording)).filter(
    ({ process }) => (rank ?? process.rank) === process.rank,
  );

  if (json) await printJsonArray(jsonObjects(clProcesses, !alive));
  else if (clProcesses.length === 0)
    await printLines([`No OpenCL object was observed${rank === undefined ? '' : ` on rank ${rank}`}.`]);
  else if (rank === undefined && clProcesses.length > MAX_RANKS_LISTED)
    await printLines(describeMany(clProcesses, !alive));
  else for (const clProcess of clProcesses) await printLines(describeProcess(clProcess, !alive));

  const omissions = clProcesses.flatMap(({ process, registry }) =>
    registry.omissions.map((text) => ({ text, process })),
  );
  for (const [omission, alike] of groupBy(omissions, ({ text }) => text)) {
    say(`${titleOfProcesses(alike.map(({ process }) => process))}: ${omission}`);
  }
  if (snapshot.phase === 'running') say('The job is still running.');
  else snapshot.gaps.forEach(say);
}

function* jsonObjects(clProcesses: readonly OpenClProcess[], withReleased: boolean): Iterable<unknown> {
  for (const [index, { process, registry }] of clProcesses.entries()) {
    // Serial ids repeat from process to process, and so can ranks.
    const idOf = ({ id }: OpenClObject): string => `${index}:${id}`;
    for (const object of registry.objects) {
      if (!object.alive && !withReleased) continue;
      yield {
        id: idOf(object),
        rank: process.rank,
        world: worldOf(process),
        kind: object.kind,
        handle: object.handleText,
        parent: object.parent && idOf(object.parent),
        refCount: object.refCount,
        alive: object.alive,
        location: object.site?.location ?? null,
        variable: object.variable ?? undefined,
        info: infoOf(object),
      };
    }
  }
}

/** The listing for many ranks: one row for ranks with the same totals, then the first rank's objects. */
function describeMany(clProcesses: readonly OpenClProcess[], withReleased: boolean): string[] {
  const alike = groupBy(clProcesses, ({ registry: { totals } }) => `${totals.alive} ${totals.released}`);
  const rows = [...alike.values()]
    .sort(([a], [b]) => b.registry.totals.alive - a.registry.totals.alive)
    .map((group) => {
      const { alive, released } = group[0].registry.totals;
      return [
        formatProcesses(group.map(({ process }) => process)),
        formatCount(alive),
        formatCount(released),
      ];
    });
  const rest = rows.length - MAX_RANKS_LISTED;
  return [
    ...table([['Ranks', 'Alive on each', 'Released on each'], ...rows.slice(0, MAX_RANKS_LISTED)], [1, 2]),
    ...(rest > 0 ? [`… and ${countOf(rest, 'more row')}, with no more objects alive than these.`] : []),
    '',
    ...clProcesses.slice(0, 1).flatMap((clProcess) => describeProcess(clProcess, withReleased)),
    "--rank shows another rank's objects.",
  ];
}

function titleWithPid(process: Process): string {
  return `${withLaunch(`Rank ${process.rank}`, process.mpi ? process : undefined)} (pid ${process.pid})`;
}

function describeProcess({ process, registry }: OpenClProcess, withReleased: boolean): string[] {
  const { alive, released } = registry.totals;
  const heading = ['Object', 'Handle', 'State', 'Created at', 'Properties'];
  return [
    `${titleWithPid(process)}: ${countOf(alive, 'object')} alive, ${formatCount(released)} released`,
    ...table([heading, ...rowsOf(registry.roots, withReleased, '')]).map((line) => `  ${line}`),
    '',
  ];
}

function* rowsOf(
  collection: ObjectCollection | null,
  withReleased: boolean,
  indent: string,
): Iterable<string[]> {
  for (const entry of outlineOf(collection, withReleased)) {
    if ('object' in entry) {
      const { object } = entry;
      const place = object.site ? placeOf(object.site) : '';
      yield [indent + namedTitleOf(object), object.handleText, stateOf(object), place, traitsOf(object)];
      yield* rowsOf(object.children, withReleased, `${indent}  `);
    } else {
      const { title, site, alive } = entry.group;
      const state = alive === 0 ? 'released' : `${formatCount(alive)} alive`;
      yield [indent + title, '', state, site ? placeOf(site) : '', site?.call ?? ''];
      // Live children of the group's members may be leaks, so they are still listed.
      for (const member of entry.group.members()) yield* rowsOf(member.children, false, `${indent}  `);
    }
  }
}
