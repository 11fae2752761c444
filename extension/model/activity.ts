import type { CurrentCall, JobSnapshot, Process } from './job';
import { nameRanks } from './rank-set';
import { placeOf } from './wording';

/** `MPI_Recv (solver.c:11), peer 0, tag 7`. */
export function describeCall({
  site,
  peer,
  tag,
  sequence,
}: Pick<CurrentCall, 'site' | 'peer' | 'tag' | 'sequence'>): string {
  const details = [`${site.call} (${placeOf(site)})`];
  if (peer !== null) details.push(`${sequence ? 'root' : 'peer'} ${peer}`);
  if (tag !== null) details.push(`tag ${tag < 0 ? 'any' : tag}`);
  return details.join(', ');
}

export function describeActivity({ state, currentCalls, exitCode }: Process): string {
  const calls = currentCalls.map((call) => `${call.polling ? 'polling with' : 'in'} ${describeCall(call)}`);
  const where = [...new Set(calls)].join('; ');
  switch (state) {
    case 'in-call':
      return where;
    case 'running':
      return "in the program's own code";
    case 'exited':
      return `exited${exitCode ? ` with code ${exitCode}` : ''} ${where}`.trimEnd();
    case 'killed':
      return `killed ${where || "in the program's own code"}`;
    case 'unknown':
      return 'no longer recorded';
  }
}

/** One line for each set of ranks that are doing the same. */
export function whereRanksAre({ processes }: JobSnapshot): string[] {
  const activities = new Map<string, number[]>();
  for (const process of processes) {
    const activity = describeActivity(process);
    const ranks = activities.get(activity) ?? [];
    activities.set(activity, ranks);
    ranks.push(process.rank);
  }
  return [...activities].map(([activity, ranks]) => `${nameRanks(ranks)}: ${activity}`);
}
