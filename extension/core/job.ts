import type { Architecture } from './architecture';
import type { CallSite, Peer } from './call-site';
import type { Crash, PastCall } from './crash';
import type { Datatype } from './datatype';
import type { Communicator } from './handles';
import type { Cluster } from './nodes';
import type { CodeRules } from './source';
import type { Channel, ChannelKind, WaitCondition, BlockedState } from './waiting';

export type CaptureMode = 'sampled' | 'full';

/** What was launched. */
export interface JobDescription {
  readonly name: string;
  readonly command: readonly string[];
  readonly cwd: string;
  readonly capture: CaptureMode;
  /** ISO 8601. */
  readonly startedAt: string;
  /** Reasons why the job might go unobserved, noticed at launch. Each is a cause and its remedy. */
  readonly hints: readonly string[];
  /** As they were set when the job started. */
  readonly code?: CodeRules;
  readonly end?: JobEnd;
  /** Set if no such job ran: the recording repeats the records of this many real ranks. */
  readonly generatedFrom?: number;
  /** Set if the job ran without the probe, and the recording holds only samples of its stacks. */
  readonly attached?: Attachment;
  /** Set if recording.json is damaged, to what is wrong with it. Unreadable fields then have default values. */
  readonly damage?: string;
}

export interface Attachment {
  /** The job's launcher, or one of its ranks. `startTicks` tells it from a later process with that pid. */
  readonly host: string;
  readonly pid: number;
  readonly startTicks: number;
  /** Which ranks were not found and why, in sentences. */
  readonly problems: readonly string[];
}

export interface JobEnd {
  readonly reason: 'exited' | 'stopped' | 'timeout';
  /** As a shell reports it: 128 plus the signal for a killed command. */
  readonly exitCode: number;
  readonly endedAt: string;
  /** When RankScope began to stop the job, if it did. What fails after that is not the job's fault. */
  readonly stoppedAt?: string;
  readonly killed?: OutsideKill;
  /** The pids of processes that ended after their parents. */
  readonly orphans?: readonly number[];
  /** Set if the command left processes running. It lists the pids of those that were being recorded. */
  readonly outlivedBy?: readonly number[];
  readonly diskFull?: true;
  /** How much the job wrote to its terminal, if that was RankScope's. */
  readonly outputBytes?: number;
}

/** A signal that came from neither the job nor RankScope. What fails after it is not the job's fault. */
export interface OutsideKill {
  /** `SIGTERM`. */
  readonly signal: string;
  /** ISO 8601. */
  readonly at: string;
  /** The signal came from the keyboard. */
  readonly key?: true;
}

/** `abandoned`: the job no longer runs and its end was not recorded, as when RankScope was killed. */
export type JobPhase = 'running' | 'ended' | 'abandoned';

/** A recording at one moment. It never changes; a refresh makes a new one. */
export interface JobSnapshot {
  readonly description: JobDescription;
  readonly phase: JobPhase;
  /** By world, then rank. */
  readonly processes: readonly Process[];
  /** Empty for a job on one machine. */
  readonly cluster: Cluster;
  /** Why the counts or the end of the job are missing or in doubt, in sentences. Empty when complete. */
  readonly gaps: readonly string[];
  /** The job ran to its end and was recorded throughout. Sampling does not change this: see `dropped`. */
  readonly complete: boolean;
  /** Calls that were counted but whose own record was thinned out or evicted. */
  readonly dropped: number;
  /** Kept buffers of which only the start was kept. */
  readonly cut: number;
  /** The disk budget in bytes, if there is one. */
  readonly budget: { readonly limit: number; readonly used: number } | null;
}

export type ProcessState =
  /** In the program's own code. */
  | 'running'
  /** Inside an MPI or OpenCL call, or polling with one. */
  | 'in-call'
  | 'exited'
  /** Gone without running its exit handlers: a signal, `MPI_Abort` or `_exit`. */
  | 'killed'
  /** Its probe has stopped recording, or its node is silent. */
  | 'unknown';

export interface Process {
  /** Stable while the recording is open. */
  readonly id: number;
  /** The world rank; 0 without MPI. */
  readonly rank: number;
  /** Which `MPI_COMM_WORLD` of the job, from 0. A script that runs `mpirun` twice has two. */
  readonly world: number;
  /** The job has other launches, so whatever names this rank must name its launch too. */
  readonly oneOfSeveral?: true;
  /** RankScope ended its launch, which was deadlocked. How it then failed is not the program's fault. */
  readonly stopped?: true;
  /** Its launcher died first, which ended the ranks. */
  readonly launcherLost?: true;
  /** Ctrl+C ended it, so its signal or exit code is no failure. */
  readonly interrupted?: true;
  readonly host: string;
  readonly pid: number;
  readonly executable: string;
  readonly architecture?: Architecture;
  readonly state: ProcessState;
  /** Its node has stopped sending, so the other fields are the last ones received. */
  readonly silent?: true;
  readonly exitCode: number | null;
  readonly mpi: MpiIdentity | null;
  /** Why the probe saw nothing or stopped recording, each as a cause and its remedy. */
  readonly probeFailures: readonly string[];
  /** One for each thread that is inside a call. For a killed process, where it died. */
  readonly currentCalls: readonly CurrentCall[];
  /** The time up to which `currentCalls` are counted, in seconds since the job started: now, or the process's end. */
  readonly until: number;
  readonly pendingRequests: readonly PendingRequest[];
  /** Exact, whatever was sampled. Decoded when first asked for. The default kind is `plain`. */
  readonly channels: (kind?: ChannelKind) => readonly Channel[];
  /** The number of calls begun on all threads, except polls that found nothing. */
  readonly progress: number;
  readonly blockedState: BlockedState;
  /** Of a process that polls, or whose wait cannot be proved. False if it is at work, and absent while that is not known. */
  readonly idle?: Idle | false;
  /** How it failed, or is failing, if the probe saw that. */
  readonly crash: Crash | null;
  /** Where SIGTERM ended it, which is no crash. */
  readonly terminated?: Crash;
  /** The last calls of a process that has ended, oldest first. */
  readonly lastCalls: () => readonly PastCall[];
  readonly sites: readonly SiteTotals[];
  readonly communicators: readonly Communicator[];
  /** The metadata records that the reader does not interpret itself, in the order written. Later snapshots add to it. */
  readonly metadata: MetadataLog;
  readonly dropped: number;
  /** How many of the dropped calls were kept at first, and then removed for the disk budget. */
  readonly evicted?: number;
  readonly cut: number;
}

/** A line of JSON written by the probe; `fact` is its kind. Untrusted: validate before use. */
export interface MetadataRecord {
  readonly fact: string;
  readonly [field: string]: unknown;
}

export interface MetadataLog {
  /** The records whose kind is `topic` or begins with `topic.`, such as `opencl.created`. */
  about(topic: string): readonly MetadataRecord[];
  /** Records refer to a site by its number in the process. */
  site(id: number): CallSite | undefined;
  /** Whether the site's calls are numbered together with those of others, which the compiler made of the same line. */
  hasCopies(id: number): boolean;
  datatype(id: number): Datatype | undefined;
  readonly communicators: ReadonlyMap<number, Communicator>;
}

export interface MpiIdentity {
  /** Its ABI. */
  readonly family: 'openmpi' | 'mpich' | 'standard';
  /** `Open MPI 4.1.4`. */
  readonly library: string;
  readonly worldSize: number;
  /** The launcher's name for the launch. Empty if it gives none. */
  readonly launchId: string;
  /** How the process was started, and where. Empty in recordings that do not say. */
  readonly command: readonly string[];
  readonly cwd: string;
  /** The test that started it, if its environment says. */
  readonly test?: string;
  /** What the launcher's environment told this process, if there was a launcher. */
  readonly launcher: { readonly family: 'openmpi' | 'pmi' | 'slurm'; readonly size: number } | null;
}

/** Exact, whatever was sampled. */
export interface CallTotals {
  readonly calls: number;
  readonly bytesSent: number;
  readonly bytesReceived: number;
  /** With the time so far of a call that has not returned. */
  readonly seconds: number;
}

export interface SiteTotals extends CallTotals {
  readonly site: CallSite;
  readonly peers: readonly (CallTotals & { readonly peer: Peer })[];
}

export interface CurrentCall {
  readonly threadId: number;
  readonly site: CallSite;
  readonly peer: Peer;
  /** The thread keeps calling a test or probe that finds nothing. */
  readonly polling: boolean;
  /** This and the fields below are null when calls follow each other too fast to be read consistently. */
  readonly communicator: Communicator | null;
  readonly tag: number | null;
  readonly sequence: number | null;
  /** Seconds since the job started. For a poll, when the thread's last other call ended. */
  readonly since: number | null;
  /** Null unless the call itself communicates. */
  readonly waitCondition: WaitCondition | null;
  /** The requests that it waits for; a null entry stands for those past the recording's limit. */
  readonly awaited: readonly (PendingRequest | null)[];
}

/** A process that for seconds has only waited or polled, and has computed on no thread. */
export interface Idle {
  readonly seconds: number;
  /** One for each thread, site and peer that it polls with. */
  readonly polls: readonly CurrentCall[];
  /** How many polls it has made in that time. */
  readonly pollCount: number;
  /** The program's other threads that sleep and may wake by themselves. */
  readonly sleepers: readonly { readonly id: number; readonly name: string }[];
}

export interface PendingRequest {
  readonly site: CallSite;
  readonly communicator: Communicator | null;
  readonly peer: Peer;
  readonly tag: number | null;
  readonly sequence: number;
  readonly since: number;
  readonly waitCondition: WaitCondition;
}

export function hasEnded({ state }: Process): boolean {
  return state === 'exited' || state === 'killed';
}
