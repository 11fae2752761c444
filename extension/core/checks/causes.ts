import type { Finding, FindingKind } from '../finding';
import { distinctLocations, type SourceLocation } from '../source';

/** What a collective that does not match explains, if it is on one of its lines. */
const CONSEQUENCES: readonly FindingKind[] = ['deadlock', 'stall', 'crash'];

/** Makes one finding of a hang or a crash and what led to it. The findings are of one launch. */
export function withCausesJoined(findings: readonly Finding[]): Finding[] {
  let all = [...findings];
  for (const consequence of findings) {
    const [cause, ...more] = all.filter((one) => one.severity === 'error' && leadsTo(one, consequence));
    if (!cause) continue;
    const causes = [cause, ...more] as const;
    all = all.flatMap((one) =>
      one === consequence ? join(consequence, causes) : causes.includes(one) ? [] : one,
    );
  }
  return all;
}

function leadsTo(cause: Finding, consequence: Finding): boolean {
  if (cause.parts || cause.kind !== 'collective-mismatch' || !CONSEQUENCES.includes(consequence.kind))
    return false;
  if (consequence.kind !== 'crash') return sharePlace(cause.locations, consequence.locations);
  // Only the failed thread's lines count, and not those at which others were left waiting for it.
  const { frames = [] } = consequence.stacks?.[0] ?? {};
  const lines = distinctLocations(frames.map(({ library, location }) => (library ? null : location)));
  return lines.length > 0 && sharePlace(cause.locations, lines);
}

function join(consequence: Finding, causes: readonly [Finding, ...Finding[]]): Finding {
  const why = causes.map(({ message }) => message).join(' ');
  // A stall is only a warning, and a crash says less than the error that a library has passed on.
  const lead = consequence.kind === 'deadlock' ? consequence : causes[0];
  const parts = [consequence, ...causes];
  return {
    ...lead,
    message:
      lead === consequence
        ? `${consequence.message} Cause: ${why}`
        : `${why} As a result: ${consequence.message}`,
    locations: distinctLocations([lead, ...parts].flatMap(({ locations }) => locations)),
    // Without their launch, so that the same fault in several launches still becomes one finding.
    parts: parts.map((part) => ({ ...part, worlds: undefined })),
  };
}

/** A program without debug information has no lines to go by. */
function sharePlace(some: readonly SourceLocation[], others: readonly SourceLocation[]): boolean {
  const all = [...distinctLocations(some), ...distinctLocations(others)];
  return all.length === 0 || distinctLocations(all).length < all.length;
}
