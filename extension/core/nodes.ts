import type { Process } from './job';
import { nameProcesses } from './launches';
import { formatSeconds } from './wording';

/** `killed`: its relay vanished just as the job ended, as when a batch system kills a step. */
export const NODE_STATES = ['live', 'silent', 'ended', 'killed'] as const;

/** A machine whose records came through a relay. Times are in seconds, since the job started. */
export interface RelayedNode {
  readonly name: string;
  readonly state: (typeof NODE_STATES)[number];
  /** What is added to the node's clock, and by how much that may be wrong. */
  readonly clockOffset: number;
  readonly clockError: number;
  /** The latest ones. `to` is null until the node is heard again. */
  readonly silences: readonly { readonly from: number; readonly to: number | null }[];
}

export interface Cluster {
  readonly nodes: readonly RelayedNode[];
  /** What kept records from the host, each as a cause and its remedy. */
  readonly problems: readonly string[];
}

export const ONE_MACHINE: Cluster = { nodes: [], problems: [] };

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

/** The silences that are over. They cost nothing but time, since a relay sends on from where it was. */
export function describeOutages({ nodes }: Cluster): string[] {
  return nodes.flatMap(({ name, silences }) => {
    const spans = silences.flatMap(({ from, to }) =>
      to === null ? [] : `from ${formatSeconds(from)} to ${formatSeconds(to)}`,
    );
    return spans.length > 0 ? `${name} was silent ${spans.join(', ')}; its records came afterwards.` : [];
  });
}
