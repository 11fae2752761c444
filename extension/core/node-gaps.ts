import type { Process } from './job';
import { nameProcesses } from './launches';
import type { Cluster, RelayedNode } from './nodes';
import { formatSeconds } from './wording';

/** Why records of other nodes are missing, for now or for good. */
export function explainCluster({ nodes, problems }: Cluster, processes: readonly Process[]): string[] {
  const explain = ({ name, state, silences }: RelayedNode): string[] => {
    if (state === 'live' || state === 'ended') return [];
    const ranks = processes.filter(
      (process) => process.host === name && (process.silent ?? state === 'killed'),
    );
    const whose = ranks.length > 0 ? nameProcesses(ranks) : 'its ranks';
    if (state === 'killed')
      return [
        `The relay on ${name} was killed with the job, so the last moments of ${whose} may be missing.`,
      ];
    const since = formatSeconds(silences.at(-1)?.from ?? 0);
    return [`Nothing has come from ${name} since ${since} into the job. The state of ${whose} is unknown.`];
  };
  return [...nodes.flatMap(explain), ...problems];
}

/** The silences that are over. No record is lost in one, since a relay resumes where it stopped. */
export function describeOutages({ nodes }: Cluster): string[] {
  return nodes.flatMap(({ name, silences }) => {
    const spans = silences.flatMap(({ from, to }) =>
      to === null ? [] : `from ${formatSeconds(from)} to ${formatSeconds(to)}`,
    );
    return spans.length > 0 ? `${name} was silent ${spans.join(', ')}; its records came afterwards.` : [];
  });
}
