import type { Capture, CapturePage, CaptureQuery } from './capture';
import type { EventPage } from './events';
import type { JobSnapshot, Process } from './job';
import type { MessageTotals } from './message-totals';
import type { OneSidedPage } from './one-sided';
import type { ProgramTypes } from './program-types';
import type { RecordedSources } from './recorded-sources';
import type { Screens } from './screens';
import type { ProcessStacks, StackSample } from './stack-sample';
import type { ThreadEnds, TracePage } from './trace';
import type { Deadlock, Stall } from './waiting';

/** A recording that may still be growing. Views and checks read through this and do no I/O themselves. */
export interface Recording {
  readonly directory: string;
  /** As of the last refresh. Queries see the same moment. */
  readonly snapshot: JobSnapshot;
  /** How many times it has been read, from 1. */
  readonly refreshes: number;
  /** Why some source locations are missing, each as a cause and its remedy. */
  readonly symbolProblems: readonly string[];
  readonly types: ProgramTypes;
  readonly sources: RecordedSources;
  readonly screens: Screens;
  /** Reads what was written since the last refresh. */
  refresh(): Promise<JobSnapshot>;
  /**
   * For each process that was alive at the last refresh, a number that rises with its moves: see `isMove`. It is far
   * cheaper than a refresh, and empty if there is other news, such as a new process or call site.
   */
  countMoves(): Promise<readonly number[]>;
  captures(query: CaptureQuery): Promise<CapturePage>;
  /**
   * A range of a capture's kept bytes, clipped to them; null if the capture has since been evicted. `room`
   * is an optional buffer of at least `length` bytes for the result.
   */
  payload(capture: Capture, offset?: number, length?: number, room?: Uint8Array): Promise<Uint8Array | null>;
  /** A small capture's kept bytes, if they were read along with it. They are not copied, and not aligned. */
  inlineBytes(capture: Capture): DataView | undefined;
  /** A page of a process's communication events, from 0 or from an earlier page's `next`. */
  events(process: Process, position: number): Promise<EventPage>;
  /** Like `events`, with the kept calls among them and the times of both. */
  trace(process: Process, position: number, pageBytes: number): Promise<TracePage>;
  /** Like `events`, with the records of one-sided calls among them. */
  oneSided(process: Process, position: number, pageBytes: number): Promise<OneSidedPage>;
  /** Null until the process has ended, and if some are missing. */
  messageTotals(process: Process): Promise<MessageTotals | null>;
  threadEnds(process: Process): ThreadEnds;
  /** Makes a running job keep whole buffers at a site, or stop doing so. */
  watch(siteKey: string, watched: boolean): Promise<void>;
  isWatched(siteKey: string): boolean;
  /** Only a running job shows that a deadlock is certain, so the recording keeps what was found. */
  readonly deadlocks: readonly Deadlock[];
  keepDeadlocks(deadlocks: readonly Deadlock[]): Promise<void>;
  readonly stalls: readonly Stall[];
  keepStalls(stalls: readonly Stall[]): Promise<void>;
  /** Notes that RankScope is about to end these processes, so that no reader takes that for a crash. */
  keepStopped(processes: readonly Process[]): Promise<void>;
  /** The stacks of live processes, read at one moment and given in the same order. Each says so if it could not be read. */
  stacks(processes: readonly Process[]): Promise<ProcessStacks[]>;
  /** Reads the stacks of those that live, in under two seconds, and stores them with what each was doing. */
  keepStacks(processes: readonly Process[], activities?: ReadonlyMap<Process, string>): Promise<void>;
  /** Oldest first. `damaged`: there were more. */
  storedStacks(): Promise<{ samples: StackSample[]; damaged: boolean }>;
}
