import { setTimeout as delay } from 'node:timers/promises';
import type { Check } from '../../../core/checks/check';
import type { Process } from '../../../core/job';
import type { Recording } from '../../../core/recording';
import { checkDeadlock, standingDeadlocks } from '../../hangs';
import type { Debuggee } from './debuggee';
import { DEADLOCK } from './filters';
import type { DebugHost } from './host';
import { findBlockedRanks } from './waiting';

const POLL_MILLISECONDS = 400;

/** Follows the recording for what gdb cannot see: who waits for whom. Returns a function that ends the watch. */
export function watchJob(debuggee: Debuggee, host: DebugHost, onEnd: () => void): () => void {
  const stop = new AbortController();
  const watch = new JobWatch(debuggee);
  void (async () => {
    while (await delay(POLL_MILLISECONDS, true, { signal: stop.signal }).catch(() => false)) {
      if (debuggee.ranks.some(({ state }) => state === 'held')) continue;
      pollWatchpoints(debuggee);
      const stopped = debuggee.stoppedRanks.map(({ stoppedAt }) => stoppedAt);
      // Debugging does not depend on the recording, whose faults the other views report.
      const recording = await host.readRecording(debuggee.directory).catch(() => undefined);
      if (recording && recording.snapshot.phase !== 'running') break;
      const isCurrent = debuggee.stoppedRanks.every(({ stoppedAt }) => stopped.includes(stoppedAt));
      if (recording && isCurrent) await watch.poll(recording).catch(() => undefined);
    }
    if (!stop.signal.aborted) onEnd();
  })();
  return () => stop.abort();
}

/** For a job that records nothing, and has ended when its last rank has. */
export function watchRanks(debuggee: Debuggee, onEnd: () => void): () => void {
  const timer = setInterval(
    () => (debuggee.ranks.length === 0 ? onEnd() : pollWatchpoints(debuggee)),
    POLL_MILLISECONDS,
  );
  return () => clearInterval(timer);
}

function pollWatchpoints({ controls }: Debuggee): void {
  for (const control of controls) void control.pollWatchpoints();
}

class JobWatch {
  private check: ReturnType<Check> | undefined;
  private readonly reportedDeadlocks = new Set<string>();
  private reportedWaits: readonly string[] = [];
  /** The `progress` of each stepping rank at the last poll. */
  private stepping = new Map<number, number>();

  constructor(private readonly debuggee: Debuggee) {}

  async poll(recording: Recording): Promise<void> {
    const world = this.worldOf(recording.snapshot.processes);
    await this.noticeKills(world);
    this.reportWaits(world);
    await (this.check ??= checkDeadlock(recording))();
    this.reportDeadlocks(recording, world[0]?.world);
  }

  /** The recording's processes in the world that is being debugged, with the debugger's rank numbers. */
  private worldOf(processes: readonly Process[]): Process[] {
    const numbers = new Map(this.debuggee.ranks.map(({ process }) => [keyOf(process), process.rank]));
    const own = processes.filter((process) => numbers.has(keyOf(process)));
    // Inside MPI_Init a process does not know its world yet.
    if (own.some(({ mpi }) => !mpi)) {
      return own.map((process) => ({ ...process, rank: numbers.get(keyOf(process)) ?? process.rank }));
    }
    return processes.filter(({ world }) => world === own[0]?.world);
  }

  /** gdb may keep the death of a stopped process to itself until that is resumed. Only SIGKILL ends one. */
  private async noticeKills(world: readonly Process[]): Promise<void> {
    const killed = new Set(world.filter(({ state }) => state === 'killed').map(keyOf));
    for (const rank of this.debuggee.stoppedRanks.filter(({ process }) => killed.has(keyOf(process)))) {
      await rank.gdb.mi.attempt('-interpreter-exec console', `kill inferiors ${rank.inferior}`);
      if (rank.state !== 'exited') this.debuggee.notifier.exited(rank, { signal: 'SIGKILL' });
    }
  }

  private reportWaits(world: readonly Process[]): void {
    const { debuggee } = this;
    const stopped = new Set(debuggee.stoppedRanks.map(({ number }) => number));
    const stepping = world.filter(({ rank }) => debuggee.controlOf(rank)?.isStepping);
    const suspects = stepping.filter(({ rank, progress }) => this.stepping.get(rank) === progress);
    this.stepping = new Map(stepping.map(({ rank, progress }) => [rank, progress]));
    const { byRank, sentences } = findBlockedRanks(
      stopped.size > 0 ? world : [],
      stopped,
      new Set(suspects.map(({ rank }) => rank)),
    );
    debuggee.setWaits(byRank);
    for (const sentence of sentences)
      if (!this.reportedWaits.includes(sentence)) debuggee.client.say(sentence);
    this.reportedWaits = sentences;
  }

  private reportDeadlocks(recording: Recording, world: number | undefined): void {
    const { debuggee } = this;
    for (const { stuck, message } of standingDeadlocks(recording).filter((found) => found.world === world)) {
      if (this.reportedDeadlocks.has(message)) continue;
      this.reportedDeadlocks.add(message);
      const description = `Deadlock. ${message}`;
      debuggee.client.say(description);
      if (!debuggee.breakpoints.breaksOn(DEADLOCK)) continue;
      for (const { rank } of stuck) {
        void debuggee.controlOf(rank)?.pause({ reason: 'exception', filter: DEADLOCK, description });
      }
    }
  }
}

function keyOf({ host, pid }: Pick<Process, 'host' | 'pid'>): string {
  return `${host} ${pid}`;
}
