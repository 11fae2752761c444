import type { StopCause } from '../../core/debug-wording';
import type { Focus } from '../../core/debugging';
import type { Finding } from '../../core/finding';
import type { CallTotals } from '../../core/job';
import type { Selection } from '../../core/panels/envelope';
import type { SourceLocation } from '../../core/source';
import type { DataLink } from '../findings';
import type { TreeDirection, TreeFunction } from './call-tree';
import type { SlowTable } from './slow-table';

/** A process's state, with a failing exit told apart from a clean one. `stopped` and `faulted` are in the debugger. */
export type Activity =
  'running' | 'in-call' | 'stopped' | 'faulted' | 'exited' | 'failed' | 'killed' | 'interrupted' | 'unknown';

export const ACTIVITIES: Readonly<Record<Activity, { readonly label: string; readonly icon: string }>> = {
  running: { label: 'running', icon: 'play' },
  'in-call': { label: 'in a call', icon: 'arrow-swap' },
  stopped: { label: 'stopped', icon: 'debug-pause' },
  faulted: { label: 'stopped at a fault', icon: 'error' },
  exited: { label: 'exited', icon: 'check' },
  failed: { label: 'failed', icon: 'warning' },
  killed: { label: 'killed', icon: 'close' },
  interrupted: { label: 'interrupted', icon: 'debug-stop' },
  unknown: { label: 'unknown', icon: 'question' },
};

export interface JobSelection extends Selection {
  /** A `keyOfFinding`. */
  readonly finding?: string;
}

export interface ListedFinding extends Finding {
  readonly data: DataLink | null;
}

export interface Overview {
  readonly command: string;
  readonly outcome: string;
  /** Short details for the heading: the rank count, the time, the library. */
  readonly details: readonly string[];
  readonly canStop: boolean;
  /** The debugger action that is available now. */
  readonly debuggerAction: 'attach' | 'detach' | null;
  /** Null unless the job is being debugged. */
  readonly focus: Focus | null;
  /** Sentences that say which stopped ranks the running ranks are waiting for. */
  readonly debuggerWaits: readonly string[];
  readonly debuggerStops: readonly StopCause[];
  readonly processCount: number;
  /** The command of each launch, where there are several. */
  readonly launches: readonly string[];
  readonly launchesLeftOut: number;
  readonly activities: readonly { readonly activity: Activity; readonly count: number }[];
  readonly findings: readonly ListedFinding[];
  readonly findingsLeftOut: number;
  readonly suppressed: readonly ListedFinding[];
  readonly suppressedCount: number;
  /** What to say where there is no finding. */
  readonly verdict: string | null;
  /** Why the counts may be incomplete, or the lines out of date. */
  readonly gaps: readonly string[];
  /** What was not kept or not checked. */
  readonly limits: readonly string[];
  readonly failure: string | null;
}

export interface RankTile {
  readonly process: number;
  readonly rank: number;
  readonly name: string;
  /** For a small tile: `3`, or `1/3` for rank 3 of launch 1. */
  readonly label: string;
  readonly activity: Activity;
  /** `in MPI_Recv`, `exit code 3`. */
  readonly status: string;
}

export interface Place {
  readonly call: string;
  readonly location: SourceLocation | null;
  /** What to show without a location. */
  readonly place: string;
}

export interface Operation extends Place {
  /** Peer, tag and communicator. */
  readonly detail: string;
}

export interface RankDetails {
  readonly name: string;
  readonly details: readonly string[];
  readonly currentCalls: readonly Operation[];
  readonly pendingRequests: readonly Operation[];
  readonly pendingCount: number;
}

export type SiteColumn = 'call' | 'place' | 'rankCount' | keyof CallTotals;

export interface SiteQuery {
  /** Null for all ranks together. */
  readonly process: number | null;
  readonly sortBy: SiteColumn;
  readonly descending: boolean;
  readonly limit: number;
  /** Keys of the sites whose peers are wanted. */
  readonly expanded: readonly string[];
}

export interface SiteRow extends Place, CallTotals {
  readonly key: string;
  readonly ranks: string;
  /** The library did not say how much it received. */
  readonly unmeasured: boolean;
  readonly hasBuffers: boolean;
  readonly isReduction: boolean;
  readonly peerCount: number;
  /** The busiest peers, if the site is expanded. */
  readonly peers: readonly (CallTotals & { readonly peer: string })[];
}

export interface SiteTable {
  readonly rows: readonly SiteRow[];
  readonly total: number;
  readonly maxSeconds: number;
}

export interface TreeQuery {
  /** Null for all ranks together. */
  readonly process: number | null;
  readonly direction: TreeDirection;
  /** Null to show the insides of libraries only where there is nothing else. */
  readonly libraries: boolean | null;
  /** The rows that the user has opened or closed, by id. */
  readonly open: readonly (readonly [string, boolean])[];
  readonly limit: number;
}

export interface TreeRow extends TreeFunction, CallTotals {
  readonly id: string;
  /** From 1. */
  readonly level: number;
  /** Null for a leaf. */
  readonly open: boolean | null;
  /** The path whose buffers it leads to. */
  readonly siteKey: string | null;
  /** The library did not say how much some of its calls received. */
  readonly unmeasured: boolean;
  readonly isReduction: boolean;
}

export interface TreeTable {
  readonly rows: readonly TreeRow[];
  readonly hasMore: boolean;
  readonly libraries: boolean;
  /** Of all calls. */
  readonly seconds: number;
}

/** Groups of ranks that are doing the same thing. `process` is the first process of a group. */
export interface RankSets {
  readonly sets: readonly { readonly process: number; readonly ranks: string; readonly activity: string }[];
  /** Ranks in the sets that are not listed. */
  readonly leftOut: number;
}

export interface JobApi {
  rankSets(): RankSets;
  /** The finding with this key is listed even beyond the limit. */
  overview(finding: string | null): Overview;
  explain(finding: Finding): void;
  suppress(finding: Finding): void;
  tiles(window: { first: number; count: number }): {
    readonly first: number;
    readonly tiles: readonly RankTile[];
  };
  rank(process: number): RankDetails | null;
  sites(query: SiteQuery): SiteTable;
  slowRanks(rows: number): SlowTable;
  callTree(query: TreeQuery): TreeTable;
  stop(): void;
  runAgain(): void;
  attachDebugger(): void;
  detachDebugger(): void;
  /** Without a focus, the user is asked for one. */
  focus(focus: Focus | null): void;
}
