import type { Finding } from '../../model/finding';
import type { BufferOrigin } from '../../model/program-types';
import type { Recording } from '../../model/recording';
import { UserError } from '../../model/user-error';
import { structThatFits } from '../../model/variables/describe-buffer';
import { countOf } from '../../model/wording';
import type { Check } from '../check';
import { explain } from './explain';
import { judge, type Mismatch } from './judge';

interface Fold {
  readonly first: Mismatch;
  readonly ranks: Set<number>;
  readonly variables: Map<string, Mismatch['variable']>;
}

export const checkLayouts: Check = (recording) => {
  const judged = new WeakSet<BufferOrigin>();
  const folds = new Map<string, Fold>();
  const withoutDebugInformation = new Set<string>();
  const unreadable = new Set<string>();

  const examine = async (origin: BufferOrigin, rank: number): Promise<void> => {
    const { site } = origin;
    if (!site.location) {
      withoutDebugInformation.add(site.key);
      return;
    }
    // Asking now puts the answer in the recording, for when the binaries are gone.
    await structThatFits(recording.types, site, origin.datatype);
    const mismatch = judge(origin);
    if (!mismatch) return;
    const key = JSON.stringify([site.location, site.call, mismatch.fault.kind]);
    const fold = folds.get(key) ?? { first: mismatch, ranks: new Set(), variables: new Map() };
    folds.set(key, fold);
    fold.ranks.add(rank);
    fold.variables.set(mismatch.variable.name, mismatch.variable);
  };

  return async () => {
    for (const process of recording.snapshot.processes) {
      for (const origin of await recording.types.originsOf(process)) {
        if (judged.has(origin)) continue;
        judged.add(origin);
        await examine(origin, process.rank).catch((error: unknown) => {
          if (!(error instanceof UserError)) throw error;
          unreadable.add(`A buffer's layout was not checked. ${error.message}`);
        });
      }
    }
    return {
      findings: [...folds.values()].map(findingOf),
      unchecked: [...uncheckedSites(recording, withoutDebugInformation.size), ...unreadable],
    };
  };
};

function uncheckedSites({ types, symbolProblems }: Recording, sites: number): readonly string[] {
  const problems = types.problems.filter((problem) => !symbolProblems.includes(problem));
  if (sites === 0 || symbolProblems.length > 0) return problems;
  return [
    ...problems,
    `Buffer layouts were not checked at ${countOf(sites, 'call site')} without debug information. Build with -g to check them.`,
  ];
}

function findingOf({ first, ranks, variables }: Fold): Finding {
  const others = [...variables.keys()].filter((name) => name !== first.variable.name);
  const places = [first.origin.site.location, ...[...variables.values()].map(({ declaredAt }) => declaredAt)];
  const distinct = new Map(
    places.flatMap((place) => (place ? [[JSON.stringify(place), place] as const] : [])),
  );
  return {
    kind: 'layout-mismatch',
    severity: 'error',
    ranks: [...ranks].sort((a, b) => a - b),
    message:
      explain(first) +
      (others.length > 0 ? ` This call has the same fault with ${others.slice(0, 4).join(', ')}.` : ''),
    locations: [...distinct.values()],
  };
}
