import { existsSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import type { Analysis } from '../../../core/checks/analyser';
import type { Verdict } from '../../../core/checks/verdict';
import { messageOf } from '../../../core/user-error';
import { explainMisses } from '../suppression-misses';
import { applySuppressions, parseSuppressions, SUPPRESSIONS_FILE } from '../suppressions';

const MAX_FILE_BYTES = 2 ** 20;

/** Applies the nearest suppression file in or above the first of `folders` that has one. */
export async function suppress(result: Analysis, folders: readonly string[]): Promise<Verdict> {
  const file = await findFile(folders);
  const { suppressions, faults } = file
    ? await read(file).then(
        (text) => parseSuppressions(text, result.kinds),
        (error: unknown) => ({
          suppressions: [],
          faults: [messageOf(error)],
        }),
      )
    : { suppressions: [], faults: [] };
  const misses = explainMisses(suppressions, result, (named) =>
    existsSync(path.resolve(path.dirname(file ?? ''), named)),
  );
  return {
    ...result,
    ...applySuppressions(result.findings, suppressions),
    suppressionsFile: file,
    suppressionFaults: [...faults, ...misses].map((fault) => `Ignored in ${file ?? ''}: ${fault}.`),
  };
}

async function findFile(folders: readonly string[]): Promise<string | null> {
  for (const start of folders) {
    for (
      let folder = path.resolve(start), below = '';
      folder !== below;
      below = folder, folder = path.dirname(folder)
    ) {
      const file = path.join(folder, SUPPRESSIONS_FILE);
      if ((await stat(file).catch(() => undefined))?.isFile()) return file;
    }
  }
  return null;
}

async function read(file: string): Promise<string> {
  if ((await stat(file)).size > MAX_FILE_BYTES) throw new Error('all of it, since it is larger than 1 MiB');
  return readFile(file, 'utf8');
}
