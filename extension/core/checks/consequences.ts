import type { Finding, FindingKind } from '../finding';

/** Kinds of misuse that can explain a wrong result at the same line. */
const EXPLAINS_WRONG_RESULT: readonly FindingKind[] = [
  'buffer-overlap',
  'buffer-modified',
  'invalid-argument',
];

/** The library is to blame for a reduction only if the program used it correctly. */
export function withoutConsequences(findings: readonly Finding[]): Finding[] {
  // Stray messages of one collective may end up in any later one.
  const outOfStep = findings.some(
    ({ kind, severity }) => kind === 'collective-mismatch' && severity === 'error',
  );
  const spoiled = findings
    .filter(({ kind }) => EXPLAINS_WRONG_RESULT.includes(kind))
    .flatMap(({ locations }) => locations);
  return findings.filter(
    ({ kind, locations }) =>
      kind !== 'reduction-wrong-result' ||
      !(
        outOfStep ||
        locations.some((place) =>
          spoiled.some(({ file, line }) => file === place.file && line === place.line),
        )
      ),
  );
}
