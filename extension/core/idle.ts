import { MAX_LISTED_REQUESTS } from '../generated/format';
import type { CallSite } from './call-site';
import { callOf } from './calls';
import type { Process } from './job';

/** A test, or a probe that does not block. */
export function isPoll(site: CallSite): boolean {
  const { family, form } = callOf(site);
  return family === 'test' || (family === 'probe' && form === 'nonblocking');
}

/** Polls and queries do not count, nor does `MPI_Abort`, which a signal handler may call when the job is stopped. */
export function isMove(site: CallSite): boolean {
  return !isPoll(site) && !callOf(site).isQuery && callOf(site).family !== 'abort';
}

/** A number that changes when the process makes a call that is a move, or completes a request. */
export function movesOf({ sites, pendingRequests }: Process): number {
  const calls = sites.reduce((sum, totals) => sum + (isMove(totals.site) ? totals.calls : 0), 0);
  return calls * (MAX_LISTED_REQUESTS + 1) + pendingRequests.length;
}

/** The process with all that it polls with as its current calls, and not only the poll that it was read in. */
export function withPolls(process: Process): Process {
  if (!process.idle) return process;
  const currentCalls = [...process.currentCalls.filter(({ site }) => !isPoll(site)), ...process.idle.polls];
  return { ...process, state: 'in-call', currentCalls };
}
