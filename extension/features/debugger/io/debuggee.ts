import {
  type DebugStatus,
  type Focus,
  type RankStatus,
  requireRanks,
  STATUS_EVENT,
} from '../../../core/debugging';
import { UserError } from '../../../core/user-error';
import { Breakpoints } from './breakpoints';
import type { Client } from './client';
import type { DataBreakpoint, DataRequest } from './data-breakpoints/data-breakpoint';
import { DataBreakpoints } from './data-breakpoints/data-breakpoints';
import type { Frame } from './frame';
import { Handles } from './handles';
import { Notifier } from './notifier';
import type { Rank, Thread } from './rank';
import { RunControl } from './run-control';
import type { StepKind } from './step';
import type { Container } from './variables/variable';

const STATUS_MILLISECONDS = 30;

/** The job as the debugger sees it: its ranks, the focus, and the client's handles to frames and variables. */
export class Debuggee {
  /** The job's recording; empty until there is one. */
  directory = '';
  readonly breakpoints: Breakpoints;
  readonly dataBreakpoints: DataBreakpoints;
  readonly notifier: Notifier;
  readonly frames = new Handles<Frame>();
  readonly containers = new Handles<Container>();
  /** Writes to the job's standard input, if this session has it. */
  input: ((text: string) => void) | undefined;
  /** Resolves when breakpoints can be checked against the program, or when that takes too long. */
  loaded: Promise<unknown> = Promise.resolve();
  private focus: Focus = { kind: 'all' };
  private readonly byRank = new Map<number, RunControl>();
  private waits: ReadonlyMap<number, RankStatus['waiting']> = new Map();
  private statusDue: NodeJS.Timeout | undefined;

  constructor(readonly client: Client) {
    this.breakpoints = new Breakpoints((breakpoint) =>
      client.emit('breakpoint', {
        reason: 'changed',
        breakpoint: client.withClientLine(breakpoint.describe()),
      }),
    );
    this.dataBreakpoints = new DataBreakpoints(this.breakpoints, client);
    this.notifier = new Notifier(client, {
      stateChanged: (rank) => {
        this.frames.forget(rank);
        this.containers.forget(rank);
        rank.dropVariables();
        this.statusChanged();
      },
    });
  }

  /** The ranks that have not exited, in ascending order. */
  get ranks(): Rank[] {
    return this.everyRank.filter(({ state }) => state !== 'exited');
  }

  /** Those of `ranks`. */
  get controls(): RunControl[] {
    return this.ranks.flatMap(({ number }) => this.controlOf(number) ?? []);
  }

  get stoppedRanks(): Rank[] {
    return this.everyRank.filter(({ state }) => state === 'stopped');
  }

  get status(): DebugStatus {
    return {
      directory: this.directory,
      focus: this.focus,
      showThreads: this.notifier.showThreads,
      size: this.breakpoints.jobSize,
      ranks: this.everyRank.map((rank) => this.statusOf(rank)),
    };
  }

  /** Adds a rank, replacing any earlier process with the same rank number. */
  add(rank: Rank): RunControl {
    const control = new RunControl(rank, this);
    this.byRank.set(rank.number, control);
    this.breakpoints.noteJobSize(rank.number + 1);
    this.notifier.joined(rank);
    return control;
  }

  /** Undefined if the rank has exited or not started. */
  controlOf(rank: number): RunControl | undefined {
    const control = this.byRank.get(rank);
    return control?.rank.state === 'exited' ? undefined : control;
  }

  stoppedRank(number: number): Rank {
    const rank = this.byRank.get(number)?.rank;
    if (rank?.state === 'stopped') return rank;
    throw new UserError(`Rank ${number} is not stopped.`, 'Pause it first.');
  }

  thread(threadId: number): Thread {
    const found = this.ranks
      .flatMap((rank) => this.notifier.shownThreads(rank))
      .find((thread) => this.notifier.idOf(thread) === threadId);
    if (found) return found;
    throw new UserError(`There is no thread ${threadId}.`, 'Its rank has exited, or has not started yet.');
  }

  frame(frameId: number): Frame {
    return this.frames.get(frameId);
  }

  /** The frame, or without one the user's frame on the first stopped rank of the focus. */
  async frameOrFirst(frameId?: number): Promise<Frame> {
    if (frameId) return this.frame(frameId);
    const { focus, stoppedRanks } = this;
    const inFocus = stoppedRanks.find(({ number }) => focus.kind === 'set' && focus.ranks.includes(number));
    const rank = inFocus ?? stoppedRanks[0];
    if (!rank) throw new UserError('No rank is stopped.', 'Pause the job, or set a breakpoint.');
    return rank.userFrame();
  }

  /** Makes the client read its variables again. */
  memoryChanged(): void {
    this.client.emit('invalidated', { areas: ['variables'] });
  }

  setFocus(focus: Focus): void {
    if (focus.kind === 'set') requireRanks(focus.ranks, this.breakpoints.jobSize);
    this.focus = focus;
    this.statusChanged();
  }

  async setDataBreakpoints(requests: readonly DataRequest[]): Promise<readonly DataBreakpoint[]> {
    const set = await this.dataBreakpoints.replace(requests);
    await Promise.all(this.controls.map((control) => control.updateWatchpoints()));
    return set;
  }

  setWaits(waits: ReadonlyMap<number, RankStatus['waiting']>): void {
    if (JSON.stringify([...waits]) !== JSON.stringify([...this.waits])) this.statusChanged();
    this.waits = waits;
  }

  /** Returns whether every rank is running afterwards. With `alone`, the rest of the focus is not resumed. */
  resume(how: StepKind | 'continue', thread: Thread, alone = false): boolean {
    // A second request for a step under way must not move the ranks that have finished it.
    if (how !== 'continue' && thread.rank.state !== 'stopped') return false;
    const chosen = this.controlsAround(thread.rank, alone);
    this.notifier.prefer(thread.rank);
    for (const control of chosen) {
      if (control.rank.state === 'stopped')
        void control.resume(how, control.rank === thread.rank ? thread : undefined);
      else if (how === 'continue') control.cancelStep();
    }
    return chosen.length === this.ranks.length;
  }

  pause(rank: Rank, alone = false): void {
    this.notifier.prefer(rank);
    for (const control of this.controlsAround(rank, alone)) void control.pause({ reason: 'pause' });
  }

  /** The ranks that a command on this rank acts on; null for all. */
  focusAround(rank: number): readonly number[] | null {
    const { focus } = this;
    if (focus.kind === 'all') return null;
    return focus.kind === 'set' && focus.ranks.includes(rank) ? focus.ranks : [rank];
  }

  statusChanged(): void {
    this.statusDue ??= setTimeout(() => {
      this.statusDue = undefined;
      this.client.emit(STATUS_EVENT, this.status);
    }, STATUS_MILLISECONDS);
  }

  private get everyRank(): Rank[] {
    return [...this.byRank.values()].map(({ rank }) => rank).sort((a, b) => a.number - b.number);
  }

  private statusOf(rank: Rank): RankStatus {
    const { number, state, stoppedAt } = rank;
    const { description, filter, signal } = stoppedAt?.thread.stop ?? {};
    const others = this.notifier.shownThreads(rank).filter(({ isMain }) => !isMain);
    return {
      rank: number,
      threadId: number + 1,
      otherThreadIds: others.map((thread) => this.notifier.idOf(thread)),
      state: state === 'held' ? 'running' : state,
      location: stoppedAt?.location ?? null,
      cause: description ? { description, isFault: filter !== undefined, signal } : null,
      waiting: (state === 'running' && this.waits.get(number)) || null,
    };
  }

  /** The rank itself comes first, so that the rank the user is watching moves first. */
  private controlsAround({ number }: Rank, alone: boolean): RunControl[] {
    const others = alone ? [] : (this.focusAround(number) ?? this.ranks.map((rank) => rank.number));
    return [...new Set([number, ...others])].flatMap((rank) => this.controlOf(rank) ?? []);
  }
}
