/** What colours a span. A pixel has three bits for it. */
export const KINDS = [
  'send',
  'receive',
  'wait',
  'collective',
  'other',
  'opencl',
  'kernel',
  'transfer',
] as const;
export type Kind = (typeof KINDS)[number];

const COLLECTIVE =
  /^MPIX?_(i?)(neighbor_)?(barrier|bcast|gatherv?|scatterv?|allgatherv?|alltoall[vw]?|allreduce|reduce|reduce_scatter(?:_block)?|scan|exscan)(_init)?(?:_c)?$/i;
const PATTERNS: readonly (readonly [Kind, RegExp])[] = [
  ['collective', COLLECTIVE],
  ['collective', /^MPI_Win_fence$/],
  ['receive', /^MPI_(i?m?recv|precv|i?m?probe|i?sendrecv|r?get|fetch_|compare_)/i],
  ['send', /^MPI_(i?[bsr]?send|psend|pready|r?put|r?accumulate|start)/i],
  ['wait', /^MPI_(Wait|Test|Request_get_status|Parrived|Win_(wait|test|flush|lock|unlock|complete))/],
  ['opencl', /^cl/],
];
const BLOCKING = /^MPI_(([sr]?send|m?recv|sendrecv(_replace)?|m?probe)(_c)?|wait\w*|finalize|win_fence)$/i;

export function kindOf(call: string): Kind {
  return PATTERNS.find(([, pattern]) => pattern.test(call))?.[0] ?? 'other';
}

export interface CollectiveForm {
  /** `allreduce`, for each of its forms. */
  readonly operation: string;
  readonly amongNeighbours: boolean;
  readonly start: 'blocking' | 'nonblocking' | 'persistent';
}

/** Null for other calls, and for those that are collective but move no data of the program's. */
export function collectiveFormOf(call: string): CollectiveForm | null {
  const [, immediate, neighbours, operation, persistent] = COLLECTIVE.exec(call) ?? [];
  if (!operation) return null;
  const start = persistent ? 'persistent' : immediate ? 'nonblocking' : 'blocking';
  return { operation: operation.toLowerCase(), amongNeighbours: neighbours !== undefined, start };
}

/** Whether the call may stay until another rank has made its own. */
export function waitsForOthers(call: string): boolean {
  return BLOCKING.test(call) || collectiveFormOf(call)?.start === 'blocking';
}
