import type { Finding } from '../model/finding';

/** The library is not to blame for a reduction whose buffers the program changed under it. */
export function withoutConsequences(findings: readonly Finding[]): Finding[] {
  const disturbed = findings
    .filter(({ kind }) => kind === 'buffer-overlap' || kind === 'buffer-modified')
    .flatMap(({ locations }) => locations);
  return findings.filter(
    ({ kind, locations: [place] }) =>
      kind !== 'reduction-wrong-result' ||
      !disturbed.some(({ file, line }) => file === place?.file && line === place.line),
  );
}
