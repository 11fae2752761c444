import type { Finding } from '../finding';
import { distinctLocations } from '../source';

/** Joins a deadlock with the mismatches of collectives that it waits in. The findings are of one launch. */
export function withCausesJoined(findings: readonly Finding[]): Finding[] {
  const deadlock = findings.find(({ kind }) => kind === 'deadlock');
  const causes = deadlock
    ? findings.filter(
        (finding) =>
          finding.kind === 'collective-mismatch' &&
          finding.severity === 'error' &&
          sharePlace(finding, deadlock),
      )
    : [];
  if (!deadlock || causes.length === 0) return [...findings];
  const parts = [deadlock, ...causes];
  const joined: Finding = {
    ...deadlock,
    message: `${deadlock.message} Cause: ${causes.map(({ message }) => message).join(' ')}`,
    locations: distinctLocations(parts.flatMap(({ locations }) => locations)),
    // Without their launch, so that the same fault in several launches still becomes one finding.
    parts: parts.map((part) => ({ ...part, worlds: undefined })),
  };
  return findings.flatMap((finding) =>
    finding === deadlock ? joined : causes.includes(finding) ? [] : finding,
  );
}

/** A program without debug information has no lines to go by. */
function sharePlace({ locations: some }: Finding, { locations: others }: Finding): boolean {
  const all = [...some, ...others];
  return all.length === 0 || distinctLocations(all).length < all.length;
}
