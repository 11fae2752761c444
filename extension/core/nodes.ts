/** `killed`: its relay vanished just as the job ended, as when a batch system kills a step. */
export const NODE_STATES = ['live', 'silent', 'ended', 'killed'] as const;

/** A machine whose records came through a relay. Times are in seconds, since the job started. */
export interface RelayedNode {
  readonly name: string;
  readonly state: (typeof NODE_STATES)[number];
  /** What is added to the node's clock, and by how much that may be wrong. */
  readonly clockOffset: number;
  readonly clockError: number;
  /** The latest periods in which the node sent nothing. `to` is null until it sends again. */
  readonly silences: readonly { readonly from: number; readonly to: number | null }[];
}

export interface Cluster {
  readonly nodes: readonly RelayedNode[];
  /** Why records did not reach the host, each as a cause and its remedy. */
  readonly problems: readonly string[];
}

export const ONE_MACHINE: Cluster = { nodes: [], problems: [] };
