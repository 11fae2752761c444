import type { Finding, FindingKind } from '../finding';

/** Misuse that spoils the result of the call that it is about. */
const SPOILS_ITS_CALL: readonly FindingKind[] = ['buffer-overlap', 'buffer-modified', 'invalid-argument'];

/** The library is to blame for a reduction only if the program used it correctly. */
export function withoutConsequences(findings: readonly Finding[]): Finding[] {
  // Stray messages of one collective may end up in any later one.
  const outOfStep = findings.some(
    ({ kind, severity }) => kind === 'collective-mismatch' && severity === 'error',
  );
  const spoiled = findings
    .filter(({ kind }) => SPOILS_ITS_CALL.includes(kind))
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
