// npx tsx bench/generated/main.ts DIR RANKS: writes a generated recording to look at.
import { Command, Option } from 'commander';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { recordSeed, type Scenario } from './generate';

void new Command('generate')
  .argument('<dir>', 'a new folder for the recording')
  .argument('<ranks>', 'how many ranks it has', Number)
  .option('--steps <count>', 'exchanges and reductions on each rank', Number)
  .addOption(new Option('--fate <fate>', 'how the job goes').choices(['sound', 'faulty', 'stuck']))
  .option('--open-cl', 'each rank also makes OpenCL objects')
  .action(async (directory: string, ranks: number, scenario: Scenario) => {
    const scratch = await mkdtemp(path.join(tmpdir(), 'rankscope-bench-'));
    await recordSeed(scratch, scenario)
      .then((generate) => generate(ranks, path.resolve(directory)))
      .finally(() => rm(scratch, { recursive: true, force: true }));
  })
  .parseAsync();
