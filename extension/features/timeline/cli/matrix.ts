import type { Command } from 'commander';
import { wholeNumber } from '../../../cli/options';
import { printJson, printLines, say, table } from '../../../cli/output';
import { withCalls } from '../../../core/attached';
import { describeLaunches } from '../../../core/launches';
import { Pacer } from '../../../core/pacer';
import { formatBytes, formatCount } from '../../../core/wording';
import { openRecording } from '../../../recording/recording';
import { type AddTraffic, chooseWorld, countTraffic } from '../matrix';
import { describeGaps } from '../notes';
import { worldsOf } from '../waiting';

interface Pair {
  readonly sender: number;
  readonly receiver: number;
  messages: number;
  bytes: number;
}

export function registerMatrix(program: Command): void {
  program
    .command('matrix')
    .description('Count the messages and bytes that each rank sent to each other.')
    .argument('<dir>', 'a recording')
    .option('--json', 'print JSON')
    .option('--world <number>', 'which launch of a job that has several', wholeNumber, 0)
    .action(listPairs);
}

async function listPairs(directory: string, { json = false, world = 0 }): Promise<void> {
  const { snapshot } = withCalls(await openRecording(directory));
  const found = new Map<string, Pair>();
  const add: AddTraffic = (sender, receiver, bytes, messages) => {
    if (bytes + messages === 0) return;
    const pair = found.get(`${sender} ${receiver}`) ?? { sender, receiver, messages: 0, bytes: 0 };
    found.set(`${sender} ${receiver}`, pair);
    pair.messages += messages;
    pair.bytes += bytes;
  };
  const launch = chooseWorld(worldsOf(snapshot), world);
  const omitted = await countTraffic(launch, add, new Pacer());
  const heading = describeLaunches(snapshot.processes).get(world);
  const pairs = [...found.values()].sort((a, b) => a.sender - b.sender || a.receiver - b.receiver);
  const notes = [...describeGaps(snapshot), ...omitted];
  if (json) {
    await printJson({ world: heading ? world : undefined, pairs, notes });
    return;
  }
  const rows = pairs.map(({ sender, receiver, messages, bytes }) => [
    `${sender}`,
    `${receiver}`,
    formatCount(messages),
    formatBytes(bytes),
  ]);
  if (heading) await printLines([`${heading}. --world shows another.`]);
  await printLines(
    rows.length > 0
      ? table([['From', 'To', 'Messages', 'Bytes'], ...rows], [0, 1, 2, 3])
      : ['No rank sent a message.'],
  );
  notes.forEach(say);
}
