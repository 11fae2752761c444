// npm run bench [-- NAME...]: runs every benchmark, or those named.
import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { cpus, tmpdir } from 'node:os';
import path from 'node:path';
import { printLines, table } from '../extension/cli/output';
import type { Benchmark } from './measure';

const SUFFIX = '.bench.ts';

async function main(wanted: readonly string[]): Promise<void> {
  const known = (await readdir(__dirname))
    .filter((file) => file.endsWith(SUFFIX))
    .map((file) => path.basename(file, SUFFIX));
  if (!wanted.every((name) => known.includes(name))) throw new Error(`Name any of: ${known.join(', ')}.`);
  await printLines([`${cpus().length} × ${cpus()[0]?.model ?? 'unknown processor'}`]);
  for (const name of wanted.length > 0 ? wanted : known) {
    const { measure } = createRequire(__filename)(`./${name}${SUFFIX}`) as { measure: Benchmark };
    const scratch = await mkdtemp(path.join(tmpdir(), 'rankscope-bench-'));
    const figures = await measure(scratch).finally(() => rm(scratch, { recursive: true, force: true }));
    const rows = figures.map(({ what, value, target }) => [
      what,
      value,
      target ? `${target.met ? 'meets' : 'MISSES'} ${target.text}` : '',
    ]);
    await printLines(['', name, ...table(rows).map((line) => `  ${line}`)]);
  }
}

main(process.argv.slice(2)).catch((error: unknown) => {
  console.error(error);
  process.exitCode = 1;
});
