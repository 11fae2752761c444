// Feeds changed inputs to the parsers: main.ts FOLDER TARGET=INPUTS... [--seed N] [--first N] [--seconds N]
// [--native FOLDER]. A target ends after its inputs, or that much processor time. An input that fails stays in FOLDER.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { NATIVE_DIRECTORY } from '../../extension/recording/installation';
import { fuzzCommands } from './commands';
import { fuzzHub, fuzzRelay } from './link';
import { Random } from './mutate';
import { fuzzPickles } from './pickle';
import { fuzzReader } from './reader';
import { seedRecordings } from './seeds';

const TARGETS = {
  reader: fuzzReader,
  commands: fuzzCommands,
  hub: fuzzHub,
  relay: fuzzRelay,
  pickle: fuzzPickles,
};
const ADDON = 'rankscope.node';

/** With that of the children that have ended. */
function processorSeconds() {
  const times = readFileSync('/proc/self/stat', 'utf8').replace(/.*\) /s, '').split(' ').slice(11, 15);
  return times.reduce((sum, ticks) => sum + Number(ticks), 0) / 100;
}

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      seed: { type: 'string', default: '1' },
      first: { type: 'string', default: '0' },
      seconds: { type: 'string', default: 'Infinity' },
      native: { type: 'string', default: NATIVE_DIRECTORY },
    },
  });
  const [folder, ...wanted] = positionals;
  const load = createRequire(__filename);
  load(path.join(values.native, ADDON));
  load.cache[path.join(NATIVE_DIRECTORY, ADDON)] = load.cache[path.join(values.native, ADDON)];
  const seeds = seedRecordings(path.join(folder, 'seeds'));
  const failures = new Set();
  for (const [name, inputs] of wanted.map((each) => each.split('='))) {
    const own = path.join(folder, name);
    rmSync(own, { recursive: true, force: true });
    mkdirSync(own);
    const attempt = await TARGETS[name](seeds, own, path.join(values.native, 'rankscope-relay'));
    const end = processorSeconds() + Number(values.seconds);
    let count = Number(values.first);
    for (; count < Number(inputs) && processorSeconds() < end; count++) {
      // For a crash, which leaves no other word.
      writeFileSync(path.join(folder, 'last-input'), `${name} ${count}\n`);
      await attempt(
        new Random(Math.imul(Number(values.seed), 0x85ebca6b) ^ Math.imul(count, 0xc2b2ae35)),
      ).catch((error) => {
        const kind = `${name} ${error.stack.split('\n', 2).join().replace(/\d+/g, '')}`;
        if (!failures.has(kind)) console.error(`${name}, input ${count}:`, error);
        failures.add(kind);
      });
    }
    await attempt.finish?.();
    console.log(`${name}: ${count - Number(values.first)} inputs`);
  }
  process.exit(failures.size > 0 ? 1 : 0);
}

void main();
