import type { CallSite } from '../../../core/call-site';
import type { Check } from '../../../core/checks/check';
import { newOrigins } from '../../../core/checks/new-origins';
import type { Omission } from '../../../core/checks/omission';
import type { Finding } from '../../../core/finding';
import { Pacer } from '../../../core/pacer';
import type { BufferOrigin } from '../../../core/program-types';
import type { Recording } from '../../../core/recording';
import { isInForeignCode, isInInstalledLibrary, ownPathOf } from '../../../core/sites';
import { distinctLocations } from '../../../core/source';
import { stacksOf } from '../../../core/stack';
import { UserError } from '../../../core/user-error';
import { baseName, countOf } from '../../../core/wording';
import { structThatFits } from '../../../layout/variables/describe-buffer';
import { checkHeapBlocks } from '../buffer-faults';
import { FindingCollector } from '../finding-collector';
import { findTemporary } from '../temporaries';
import { explain } from './explain';
import { findMismatch, type Mismatch } from './find-mismatch';

interface MismatchGroup {
  readonly first: Mismatch;
  readonly ranks: Set<number>;
  readonly variables: Map<string, Mismatch['variable']>;
}

export const checkLayouts: Check = (recording) => {
  const uncheckedOrigins = newOrigins(recording);
  const checkHeap = checkHeapBlocks(recording);
  const temporaries = new FindingCollector();
  const groups = new Map<string, MismatchGroup>();
  const withoutDebugInformation = new Set<string>();
  const unreadable = new Set<string>();
  const omissions = new Map<string, Omission>();
  const omit = (site: CallSite, remedy: string): void => {
    const module = site.frames[0]?.module ?? '';
    // Nobody rebuilds a library, or a program of the system's, to have it checked.
    if (!isInForeignCode(site) && !module.startsWith('/usr/bin/'))
      omissions.set(module, { what: 'buffer layouts in', place: baseName(module), remedy });
  };

  const examine = async (origin: BufferOrigin, ranks: readonly number[]): Promise<void> => {
    const { site } = origin;
    if (!site.location) {
      if (!isInInstalledLibrary(site)) withoutDebugInformation.add(site.key);
      omit(site, 'no debug information; build with -g');
      return;
    }
    // The lookup stores its result in the recording, for when the binaries are gone.
    await structThatFits(recording.types, site, origin.datatype);
    const temporary = await findTemporary(recording.types, origin, ranks);
    if (temporary) temporaries.add(temporary);
    const mismatch = findMismatch(origin);
    if (!mismatch) return;
    const key = JSON.stringify([ownPathOf(site), mismatch.fault.kind]);
    const group = groups.get(key) ?? { first: mismatch, ranks: new Set(), variables: new Map() };
    groups.set(key, group);
    for (const rank of ranks) group.ranks.add(rank);
    group.variables.set(mismatch.variable.name, mismatch.variable);
  };

  return async (options) => {
    const pacer = new Pacer();
    for (const { origin, ranks } of await uncheckedOrigins(options)) {
      if (options?.signal?.aborted) break;
      if (pacer.due) await pacer.rest();
      await examine(origin, ranks).catch((error: unknown) => {
        if (!(error instanceof UserError)) throw error;
        unreadable.add(`A buffer's layout was not checked. ${error.message}`);
        omit(origin.site, 'its debug information cannot be read');
      });
    }
    const named = [...groups.values()].map(findingOf);
    // A mismatch with the variable says more than that the same call runs past a heap block.
    const others = (await checkHeap(options)).findings.filter(
      ({ siteKey }) => !named.some((one) => one.siteKey === siteKey),
    );
    return {
      findings: [...named, ...others, ...temporaries.findings],
      unchecked: [...uncheckedSites(recording, withoutDebugInformation.size), ...unreadable],
      omissions: [...omissions.values()],
    };
  };
};

function uncheckedSites({ types, symbolProblems }: Recording, sites: number): readonly string[] {
  const problems = types.problems.filter((problem) => !symbolProblems.includes(problem));
  if (sites === 0 || symbolProblems.length > 0) return problems;
  return [
    ...problems,
    `Buffer layouts were not checked at ${countOf(sites, 'call site')} without debug information. If that code is yours, build it with -g.`,
  ];
}

function findingOf({ first, ranks, variables }: MismatchGroup): Finding {
  const others = [...variables.keys()].filter((name) => name !== first.variable.name);
  const places = [first.origin.site.location, ...[...variables.values()].map(({ declaredAt }) => declaredAt)];
  return {
    kind: 'layout-mismatch',
    severity: 'error',
    ranks: [...ranks].sort((a, b) => a - b),
    message:
      explain(first) +
      (others.length > 0 ? ` This call has the same fault with ${others.slice(0, 4).join(', ')}.` : ''),
    locations: distinctLocations(places),
    stacks: stacksOf([...ranks].map((rank) => ({ rank, site: first.origin.site }))),
    siteKey: first.origin.site.key,
    ...(overruns(first) && { overruns: true }),
  };
}

/** A datatype that is wider than the variable's elements takes more bytes than a right count of them has. */
function overruns({ fault }: Mismatch): boolean {
  if (fault.kind === 'field') return fault.clash.leaf.scalar.size > fault.clash.part.layout.size;
  return fault.kind !== 'extent' || fault.record.extent > fault.element.extent;
}
