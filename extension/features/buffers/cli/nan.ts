import type { Command } from 'commander';
import { type Entry, printJson, printLines, table } from '../../../cli/output';
import { openLaunch, worldOption } from '../../../cli/world-option';
import { groupBy } from '../../../core/collections';
import { formatProcesses, worldOf } from '../../../core/launches';
import { lineKeyOf } from '../../../core/sites';
import { describeStacks, framesToJson, stacksOf } from '../../../core/stack';
import { formatCount, formatSeconds, placeOf } from '../../../core/wording';
import { fieldOf, findFirstNaN, nameElement, VALUE_NAMES, type NaNAnswer } from '../nan/answer';
import { nanSearchOf, type NonFinite } from '../nan/search';

const LINES_SHOWN = 20;

/** The reports of one value on one line, oldest first. */
type OnLine = readonly [NonFinite, ...NonFinite[]];

export function registerNaN(program: Command): void {
  program
    .command('nan')
    .description('Find the first NaN or infinity in any message, and where it went from there.')
    .argument('<dir>', 'a recording')
    .option('--json', 'print JSON')
    .addOption(worldOption())
    .action(async (directory: string, { json, world }: { json?: true; world?: number }) => {
      const { snapshot } = await openLaunch(directory, world);
      const answer = findFirstNaN(snapshot);
      const { found } = nanSearchOf(snapshot);
      const lines = [...groupBy(found, ({ site, value }) => `${value} ${lineKeyOf(site)}`).values()];
      await (json ? printJson(toJson(answer, lines)) : printLines(toText(answer, lines)));
    });
}

function toJson({ firsts, unsearched }: NaNAnswer, lines: readonly OnLine[]): object {
  const [first, nan] = [firsts[0], firsts.find(({ found }) => found.value === 'nan')].map((each) =>
    each ? { ...foundToJson(each.found), certain: each.certain } : null,
  );
  return {
    first,
    firstNaN: nan,
    lines: lines.map((line) => ({ ...foundToJson(line[0]), ranks: ranksOf(line) })),
    unsearched,
  };
}

function foundToJson(found: NonFinite): object {
  const { value, process, site, direction, callNumber, element, peer, time, from } = found;
  return {
    value,
    world: worldOf(process),
    rank: process.rank,
    call: site.call,
    location: site.location,
    place: placeOf(site),
    direction,
    callNumber,
    element,
    field: fieldOf(found),
    peer,
    time,
    callRange: { from, to: callNumber },
    frames: framesToJson(site.stack),
  };
}

function ranksOf(line: OnLine): number[] {
  return [...new Set(line.map(({ process }) => process.rank))].sort((a, b) => a - b);
}

function toText({ firsts, headlines, unsearched }: NaNAnswer, lines: readonly OnLine[]): Entry[] {
  const rows = lines.slice(0, LINES_SHOWN).map((line) => {
    const [found] = line;
    return [
      formatSeconds(found.time),
      VALUE_NAMES[found.value],
      `${found.site.call} at ${placeOf(found.site)}`,
      formatProcesses([found.process]),
      formatCount(found.callNumber),
      nameElement(found),
      formatProcesses([...new Set(line.map(({ process }) => process))]),
    ];
  });
  const heading = ['Time', 'Value', 'First on each line', 'Rank', 'Call', 'Element', 'All ranks'];
  const rest = lines.length - rows.length;
  return [
    ...headlines.map((headline, index) => [
      headline,
      ...describeStacks(stacksOf([{ rank: 0, site: firsts[index]?.found.site }])),
    ]),
    ...(rows.length > 0 ? ['', ...table([heading, ...rows], [0, 3, 4, 5])] : []),
    ...(rest > 0 ? [`… and ${formatCount(rest)} more; --json lists them.`] : []),
    ...(unsearched.length > 0 ? ['', ...unsearched] : []),
  ];
}
