import { groupBy } from './collections';
import type { SourceLocation } from './source';
import { baseName } from './wording';

/** Cuts a text at each `solver.c:9` that names the file of one of the `known` lines. */
export function splitAtLines(
  text: string,
  known: readonly (SourceLocation | null | undefined)[],
): (string | SourceLocation)[] {
  const byName = groupBy(
    known.flatMap((location) => location ?? []),
    ({ file }) => baseName(file),
  );
  const names = [...byName.keys()].sort((a, b) => b.length - a.length);
  const parts: (string | SourceLocation)[] = [];
  let done = 0;
  for (const { index, 0: number } of text.matchAll(/:[1-9]\d*/g)) {
    const name = names.find(
      (one) => text.endsWith(one, index) && !/[\w./-]/.test(text[index - one.length - 1] ?? ''),
    );
    const line = Number(number.slice(1));
    const namesakes = byName.get(name ?? '') ?? [];
    const exact = namesakes.filter((location) => location.line === line);
    const [file, ...rivals] = new Set(
      (exact.length > 0 ? exact : namesakes).map((location) => location.file),
    );
    if (!name || !file || rivals.length > 0) continue;
    parts.push(text.slice(done, index - name.length), { file, line });
    done = index + number.length;
  }
  return [...parts, text.slice(done)];
}
