import type { CallSite } from '../../core/call-site';
import { callOf } from '../../core/calls';
import { groupBy } from '../../core/collections';
import type { Process } from '../../core/job';
import { callAt, formatCount } from '../../core/wording';

/** MPICH has about 2,000 communicators to give, and Open MPI 65,000. Correct programs hold far fewer. */
const MANY = 1000;

/** If the process failed to make a communicator while it held very many: what it leaked, and where. */
export function findCommunicatorLeak(process: Process): { sentence: string; site: CallSite } | undefined {
  const hasFailed = process
    .lastCalls()
    .some(({ site, result }) => callOf(site).makesCommunicator && result !== 0);
  if (!hasFailed) return undefined;
  const held = process.communicators.flatMap(({ freed, createdAt }) => (freed ? [] : (createdAt ?? [])));
  const [most] = [...groupBy(held, (site) => callAt(site)).values()].sort((a, b) => b.length - a.length);
  if (!most || held.length < MANY) return undefined;
  const [site] = most;
  const { family } = callOf(site);
  const what =
    family === 'file'
      ? `files that ${callAt(site)} opened were never closed, and each holds a communicator`
      : family === 'window'
        ? `windows that ${callAt(site)} made were never freed, and each holds a communicator`
        : `communicators that ${callAt(site)} made were never freed`;
  return {
    sentence: `Cause: ${formatCount(most.length)} ${what}, so the library has run out of them.`,
    site,
  };
}
