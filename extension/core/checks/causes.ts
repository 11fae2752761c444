import type { Finding, FindingKind } from '../finding';
import { distinctLocations, type SourceLocation } from '../source';
import { formatLocation } from '../wording';

/** What a collective that does not match explains, if it is on one of its lines. */
const CONSEQUENCES: readonly FindingKind[] = ['deadlock', 'stall', 'crash'];

/** What a call explains that reaches outside its memory, if it is on one of its lines. */
const SIDE_EFFECTS: readonly FindingKind[] = ['buffer-overlap', 'buffer-modified'];

/** Makes one finding of a hang or a crash and what led to it. The findings are of one launch. */
export function withCausesJoined(findings: readonly Finding[]): Finding[] {
  let all = [...findings];
  for (const consequence of findings.filter(({ kind }) => CONSEQUENCES.includes(kind))) {
    const [cause, ...more] = all.filter((one) => one.severity === 'error' && leadsTo(one, consequence));
    if (!cause) continue;
    const causes = [cause, ...more] as const;
    all = all.flatMap((one) =>
      one === consequence ? join(consequence, causes) : causes.includes(one) ? [] : one,
    );
  }
  return withOverrunsJoined(all);
}

/** An overrun takes in the crash on its line, or else the first side effect there. Further ones say no more. */
function withOverrunsJoined(findings: readonly Finding[]): Finding[] {
  const overruns = findings.filter(({ overruns, severity }) => overruns && severity === 'error');
  const joined = new Map<Finding, Finding | null>();
  for (const effect of findings.toSorted((a, b) => Number(b.kind === 'crash') - Number(a.kind === 'crash'))) {
    const isCrash = effect.kind === 'crash';
    if (!isCrash && !SIDE_EFFECTS.includes(effect.kind)) continue;
    const suspects = overruns.filter(({ ranks }) => ranks.some((rank) => effect.ranks.includes(rank)));
    const lines = isCrash ? failedLines(effect) : effect.locations;
    const cause = suspects.find(
      ({ locations }) => lines.length > 0 && sharePlace(locations.slice(0, 1), lines),
    );
    if (cause) {
      joined.set(effect, null);
      if (!joined.has(cause)) joined.set(cause, join(effect, [cause]));
    } else if (isCrash && suspects[0]) {
      joined.set(effect, withSuspect(effect, suspects[0]));
    }
  }
  return findings.flatMap((finding) => (joined.has(finding) ? (joined.get(finding) ?? []) : finding));
}

/** Memory that was overwritten may bring a rank down anywhere later, but so may another fault. */
function withSuspect(crash: Finding, { kind, locations: [location] }: Finding): Finding {
  const at = location ? ` at ${formatLocation(location)}` : '';
  return {
    ...crash,
    message: `${crash.message} Likely cause: the ${kind}${at}, which reaches outside its memory.`,
    locations: crash.locations.length > 0 ? distinctLocations([...crash.locations, location]) : [],
  };
}

/** Only the failed thread's lines count, and not those at which others were left waiting for it. */
function failedLines({ stacks }: Finding): SourceLocation[] {
  const { frames = [] } = stacks?.[0] ?? {};
  return distinctLocations(frames.map(({ library, location }) => (library ? null : location)));
}

function leadsTo(cause: Finding, consequence: Finding): boolean {
  if (cause.kind === 'thread-level' && !cause.parts && consequence.insideMpi)
    return consequence.ranks.some((rank) => cause.ranks.includes(rank));
  if (cause.parts || cause.kind !== 'collective-mismatch') return false;
  if (consequence.kind !== 'crash') return sharePlace(cause.locations, consequence.locations);
  const lines = failedLines(consequence);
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
