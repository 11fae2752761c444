import type { CallSite } from '../../core/call-site';
import { reduces } from '../../core/calls';
import { memoized } from '../../core/collections';
import type { Operator } from '../../core/handles';
import type { JobSnapshot, Process } from '../../core/job';
import { pathNameIn } from '../../core/path-names';
import { placeOf } from '../../core/wording';

export const reductionSites = memoized(({ processes }: JobSnapshot): readonly CallSite[] => {
  const sites = new Map<string, CallSite>();
  for (const process of processes) for (const { site } of process.sites) sites.set(site.key, site);
  return [...sites.values()].filter(reduces);
});

/** `MPI_Allreduce at solver.c:9`. Call numbers go by path, so with a process that has several, it says which. */
export function nameCall(site: CallSite, process?: Process): string {
  return `${site.call} at ${process ? pathNameIn(process, site) : placeOf(site)}`;
}

/** The name of a predefined operator, or of a user-defined operator's function. */
export function operatorName(operator: Operator | null): string {
  if (!operator) return 'unknown operator';
  return operator.kind === 'predefined' ? operator.name : (operator.symbol.caller ?? 'user-defined operator');
}
