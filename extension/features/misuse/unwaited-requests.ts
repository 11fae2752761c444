import type { CallSite } from '../../core/call-site';
import { callOf } from '../../core/calls';
import type { Process } from '../../core/job';
import { nameRanks } from '../../core/rank-set';
import { isInInstalledLibrary } from '../../core/sites';
import { callAt } from '../../core/wording';
import type { Occurrence } from './finding-collector';

interface Report {
  readonly problem: string;
  /** The call that made the request. */
  readonly site: CallSite;
  /** The call that freed or cancelled it. */
  readonly other: CallSite | undefined;
  readonly value: number;
}

/** For the probe's reports of a request that got no wait; undefined for any other, and where that is fine. */
export function explainUnwaited(
  process: Process,
  { problem, site, other, value }: Report,
): Occurrence | undefined {
  const ranks = [process.rank];
  if (problem === 'unwaited') {
    // Such a request holds nothing, and a call that the probe does not know may have waited for it.
    if (
      isInInstalledLibrary(site) ||
      process.crash?.exception ||
      process.metadata.about('mpi.unseen').length > 0
    )
      return undefined;
    const which = value === 0 ? '' : ', or one that was pending with it,';
    const describe = (all: readonly number[]): string =>
      `A request of ${callAt(site)}${which} is never waited for on ${nameRanks(all)}: its handle is overwritten or ` +
      'forgotten. The library happened to complete it at once, which it need not do. Wait for it.';
    return { kind: 'resource-leak', severity: 'warning', sites: [site], ranks, describe };
  }
  if ((problem !== 'freed-active' && problem !== 'cancelled') || !other) return undefined;

  const { family, fileAccess } = callOf(site);
  const isOneSided = family === 'put' || family === 'get';
  if (isOneSided || family === 'collective' || value !== 0) {
    const describe = (all: readonly number[]): string =>
      `${callAt(other)} on ${nameRanks(all)} ${problem === 'cancelled' ? 'cancels' : 'frees'} the active request of ` +
      `${callAt(site)}. That of a ${isOneSided ? 'one-sided call' : 'collective'} must be completed by a wait or test.`;
    return {
      kind: 'invalid-argument',
      severity: 'error',
      variant: problem,
      sites: [other, site],
      ranks,
      describe,
    };
  }
  if (problem === 'cancelled' || isInInstalledLibrary(site)) return undefined;
  const unknown =
    family === 'send' || fileAccess === 'write'
      ? 'its buffer may be used again'
      : family === 'receive' || family === 'sendrecv' || fileAccess === 'read'
        ? 'its buffer may be read'
        : 'it has ended';
  const describe = (): string =>
    `The request of ${callAt(site)} is freed without a wait, so MPI never says when ${unknown}.`;
  return { kind: 'resource-leak', severity: 'info', variant: problem, sites: [site, other], ranks, describe };
}
