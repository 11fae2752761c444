import type { CallSite } from '../../core/call-site';
import type { Finding, FindingKind, Severity } from '../../core/finding';
import { nameRanks } from '../../core/rank-set';
import type { Recording } from '../../core/recording';
import { moduleOf, ownPathOf } from '../../core/sites';
import { distinctLocations, type SourceLocation } from '../../core/source';
import { type RankCall, stacksOf } from '../../core/stack';

export interface Occurrence {
  readonly kind: FindingKind;
  readonly severity: Severity;
  /** The finding is shown at the first site. */
  readonly sites: readonly CallSite[];
  readonly ranks: readonly number[];
  /** The call of each rank, where they do not all make the first site's. */
  readonly calls?: readonly RankCall[];
  /** A line that is no call's, such as a declaration. */
  readonly related?: SourceLocation | null;
  readonly overruns?: Finding['overruns'];
  /** The one of the first site's calls that the message is about. */
  readonly call?: Finding['call'];
  /** Tells apart the faults of one kind at the same sites. */
  readonly variant?: string;
  /** Builds the message. It is called for the first occurrence only, with the ranks of all occurrences. */
  readonly describe: (ranks: readonly number[]) => string;
  /** Whether the kept buffers show that it does no harm. Only `harmfulFindings` asks. */
  readonly isHarmless?: (recording: Recording) => Promise<boolean>;
}

/** Merges the occurrences of a fault, over ranks and iterations, into one finding. */
export class FindingCollector {
  private readonly groups = new Map<string, { first: Occurrence; ranks: Set<number> }>();

  add(occurrence: Occurrence): void {
    const { kind, variant, sites, ranks } = occurrence;
    const key = [kind, variant, ...sites.map(ownPathOf)].join('\n');
    const group = this.groups.get(key) ?? { first: occurrence, ranks: new Set() };
    this.groups.set(key, group);
    for (const rank of ranks) group.ranks.add(rank);
  }

  /** Whether it has a fault that this one may be: of the same kind and severity, and at none but its sites. */
  mayHave({ kind, severity, sites }: Occurrence): boolean {
    const paths = new Set(sites.map(ownPathOf));
    return [...this.groups.values()].some(
      ({ first }) =>
        first.kind === kind &&
        first.severity === severity &&
        first.sites.every((site) => paths.has(ownPathOf(site))),
    );
  }

  get findings(): Finding[] {
    return [...this.groups.values()].map(({ first, ranks }) => {
      const { kind, severity, sites, calls, call, related, overruns, describe } = first;
      const sorted = [...ranks].sort((a, b) => a - b);
      return {
        kind,
        severity,
        ranks: sorted,
        message: describe(sorted),
        // If the first site has no source line, a related site must not take its place.
        locations: sites[0]?.location
          ? distinctLocations([...sites.map(({ location }) => location), related])
          : [],
        module: moduleOf(sites[0]),
        stacks: stacksOf(calls ?? sorted.map((rank) => ({ rank, site: sites[0] }))),
        siteKey: sites[0]?.key,
        call,
        ...(overruns && { overruns }),
      };
    });
  }

  async harmfulFindings(recording: Recording): Promise<Finding[]> {
    const { findings } = this;
    const harmless: boolean[] = [];
    for (const { first } of [...this.groups.values()])
      harmless.push((await first.isHarmless?.(recording)) ?? false);
    return findings.filter((_, index) => !harmless[index]);
  }
}

/** A sentence that names the ranks which a message has not named yet. It has a leading space. */
export function alsoOn(mentioned: readonly number[], all: readonly number[]): string {
  const named = new Set(mentioned);
  const others = all.filter((rank) => !named.has(rank));
  return others.length > 0 ? ` The same happens on ${nameRanks(others)}.` : '';
}
