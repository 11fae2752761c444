import { groupBy } from './collections';
import type { CurrentCall, Process } from './job';
import { callAt } from './wording';

const MAX_ACTIVITIES = 16;
export const OWN_CODE = "in the program's own code";

/** `MPI_Recv (solver.c:11), peer 0, tag 7`. */
export function describeCall({
  site,
  peer,
  tag,
  sequence,
}: Pick<CurrentCall, 'site' | 'peer' | 'tag' | 'sequence'>): string {
  const details = [callAt(site)];
  if (peer !== null) details.push(`${sequence ? 'root' : 'peer'} ${peer}`);
  if (tag !== null) details.push(`tag ${tag < 0 ? 'any' : tag}`);
  return details.join(', ');
}

/** `brief` leaves out peers and tags. */
export function describeActivity(
  { state, currentCalls, exitCode, host, silent }: Process,
  brief = false,
): string {
  const calls = currentCalls.map(
    (call) =>
      `${call.polling ? 'polling with' : 'in'} ${describeCall(brief ? { ...call, peer: null, tag: null } : call)}`,
  );
  const where = [...new Set(calls)].join('; ');
  switch (state) {
    case 'in-call':
      return where;
    case 'running':
      return OWN_CODE;
    case 'exited':
      return `exited${exitCode ? ` with code ${exitCode}` : ''} ${where}`.trimEnd();
    case 'killed':
      return `killed ${where || OWN_CODE}`;
    case 'unknown':
      return silent ? `unknown: ${host} is silent` : 'no longer recorded';
  }
}

/** Groups the processes by what they are doing. If that gives too many groups, as in a large ring, peers and tags are ignored. */
export function byActivity(processes: readonly Process[]): Map<string, Process[]> {
  const detailed = groupBy(processes, (process) => describeActivity(process));
  return detailed.size > MAX_ACTIVITIES
    ? groupBy(processes, (process) => describeActivity(process, true))
    : detailed;
}
