import type { Finding, FindingKind } from '../finding';

/** Kinds of misuse that can explain a wrong result at the same line. */
const EXPLAINS_WRONG_RESULT: readonly FindingKind[] = [
  'buffer-overlap',
  'buffer-modified',
  'buffer-lifetime',
  'invalid-argument',
];

/** What follows when a rank leaves the job early. */
const FOLLOWS_FROM_LEAVING: readonly FindingKind[] = ['deadlock', 'stall'];

function followsFromLeaving({ kind, ranks }: Finding, findings: readonly Finding[]): boolean {
  const left = findings.find(({ explainsHang }) => explainsHang)?.ranks ?? [];
  return FOLLOWS_FROM_LEAVING.includes(kind) && ranks.some((rank) => left.includes(rank));
}

/** The library is to blame for a reduction only if the program used it correctly. */
export function withoutConsequences(findings: readonly Finding[]): Finding[] {
  // Stray messages of one collective may end up in any later one.
  const outOfStep = findings.some(
    ({ kind, severity }) => kind === 'collective-mismatch' && severity === 'error',
  );
  const spoiled = findings
    .filter(({ kind, overruns }) => overruns ?? EXPLAINS_WRONG_RESULT.includes(kind))
    .flatMap(({ locations }) => locations);
  return findings
    .filter((finding) => !followsFromLeaving(finding, findings))
    .filter(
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
