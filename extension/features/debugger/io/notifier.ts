import { remember } from '../../../core/collections';
import { titleOfRanks } from '../../../core/rank-set';
import type { SourceLocation } from '../../../core/source';
import type { Client } from './client';
import type { Rank, RankEnd, Stop, Thread } from './rank';

/** Above every main thread's id, which is its rank plus one. */
const FIRST_OTHER_ID = 1 << 21;
/**
 * The preferred rank takes the selection if it stops this soon after another rank. Any later, the user may
 * already be reading the other rank's stack.
 */
const TAKE_OVER_MILLISECONDS = 1000;
const GATHER_MILLISECONDS = 200;

export interface NotifierListener {
  /** The rank's state has changed, so the client's handles to its frames and variables are invalid. */
  stateChanged(rank: Rank): void;
}

/** Sends the client thread, stop and continue events, and keeps `Rank.state` as the client knows it. */
export class Notifier {
  showThreads = false;
  /** The user has stopped the job, so the ranks' exit codes are not reported. */
  isStopping = false;
  private readonly otherIds = new Map<Thread, number>();
  private nextOtherId = FIRST_OTHER_ID;
  private preferredRank = 0;
  private selectedAt: number | undefined;
  private readonly ends = new Map<string, number[]>();
  private gathering: NodeJS.Timeout | undefined;

  constructor(
    private readonly client: Client,
    private readonly listener: NotifierListener,
  ) {}

  /** The rank's main thread and the threads that it has stopped in; with `showThreads`, all its threads. */
  shownThreads(rank: Rank): Thread[] {
    return [...rank.threads.values()].filter(
      (thread) => thread.isMain || this.showThreads || this.otherIds.has(thread),
    );
  }

  idOf(thread: Thread): number {
    return thread.isMain ? thread.rank.number + 1 : remember(this.otherIds, thread, () => this.nextOtherId++);
  }

  setShowThreads(show: boolean, ranks: readonly Rank[]): void {
    const before = new Set(ranks.flatMap((rank) => this.shownThreads(rank)));
    this.showThreads = show;
    for (const thread of ranks.flatMap((rank) => [...rank.threads.values()])) {
      if (thread.isMain || thread.stop || before.has(thread) === show) continue;
      this.threadChanged(thread, show ? 'started' : 'exited');
      if (show && thread.rank.state === 'stopped') this.sendStopped(thread, true);
    }
  }

  /** Notes the rank from which the user continued or stepped. The client should select it when it stops again. */
  prefer(rank: Rank): void {
    this.preferredRank = rank.number;
    this.selectedAt = undefined;
  }

  joined(rank: Rank): void {
    for (const thread of this.shownThreads(rank)) this.sendThreadEvent(thread, 'started');
    this.listener.stateChanged(rank);
  }

  threadChanged(thread: Thread, change: 'started' | 'exited'): void {
    if (thread.isMain || this.showThreads || this.otherIds.has(thread)) this.sendThreadEvent(thread, change);
    if (change === 'exited') this.otherIds.delete(thread);
  }

  stopped(thread: Thread, stop: Stop, location: SourceLocation | null): void {
    const { rank } = thread;
    const others =
      rank.state === 'stopped' ? [] : this.shownThreads(rank).filter((other) => other !== thread);
    if (!this.shownThreads(rank).includes(thread)) this.sendThreadEvent(thread, 'started');
    thread.stop = stop;
    rank.state = 'stopped';
    rank.stoppedAt = { thread, location };
    this.listener.stateChanged(rank);
    this.sendStopped(thread, !this.takesSelection(rank, stop));
    for (const other of others) this.sendStopped(other, true);
  }

  /** Makes the client select a stopped rank. */
  reveal(rank: Rank): void {
    this.sendStopped(rank.currentThread, false);
  }

  continued(rank: Rank): void {
    rank.state = 'running';
    rank.stoppedAt = undefined;
    this.listener.stateChanged(rank);
    for (const thread of this.shownThreads(rank)) {
      this.client.emit('continued', { threadId: this.idOf(thread), allThreadsContinued: false });
    }
  }

  /** `how` is absent if the rank is gone only because its gdb died. */
  exited(rank: Rank, how?: RankEnd): void {
    for (const thread of rank.threads.values()) this.threadChanged(thread, 'exited');
    rank.state = 'exited';
    rank.stoppedAt = undefined;
    this.listener.stateChanged(rank);
    if (!how || this.isStopping || ('code' in how && how.code === 0)) return;
    const words = 'code' in how ? `exited with code ${how.code}` : `died of ${how.signal}`;
    remember(this.ends, words, (): number[] => []).push(rank.number);
    this.gathering ??= setTimeout(() => this.reportExits(), GATHER_MILLISECONDS);
  }

  /** Prints one line for all the ranks that have recently ended in the same way. */
  reportExits(): void {
    clearTimeout(this.gathering);
    this.gathering = undefined;
    for (const [words, ranks] of this.ends) this.client.say(`${titleOfRanks(ranks)} ${words}.`);
    this.ends.clear();
  }

  private takesSelection({ number }: Rank, { reason }: Stop): boolean {
    const preferred = number === this.preferredRank;
    const takes =
      this.selectedAt === undefined
        ? preferred || reason !== 'step'
        : preferred && performance.now() - this.selectedAt < TAKE_OVER_MILLISECONDS;
    // A stop on a finding keeps the selection, whichever rank stops next.
    if (takes) this.selectedAt = reason === 'exception' ? -Infinity : performance.now();
    return takes;
  }

  private sendThreadEvent(thread: Thread, reason: 'started' | 'exited'): void {
    this.client.emit('thread', { reason, threadId: this.idOf(thread) });
  }

  private sendStopped(thread: Thread, preserveFocusHint: boolean): void {
    const { reason, description, breakpoints, filter, signal } = thread.stop ?? { reason: 'pause' };
    this.client.emit('stopped', {
      reason,
      // The Call Stack view puts it beside the rank's name, which a sentence would cover.
      description: signal ?? filter ?? (reason === 'data breakpoint' ? undefined : description),
      text: description,
      hitBreakpointIds: breakpoints,
      threadId: this.idOf(thread),
      allThreadsStopped: false,
      preserveFocusHint,
    });
  }
}
