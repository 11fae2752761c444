import { nameRanks } from '../../../core/rank-set';
import { messageOf } from '../../../core/user-error';
import { baseName } from '../../../core/wording';
import type { Debuggee } from './debuggee';
import { GdbPool } from './pool';
import { WAKE_SIGNAL, type Rank } from './rank';
import type { RunControl } from './run-control';
import type { DebugSettings } from './settings';
import type { WaitingRank } from './start-barrier';

/** Launchers and their daemons, which may load OpenCL to discover the hardware and are not ranks. */
const LAUNCHER_PART = /^(mpirun|mpiexec|orte(run|d)|prte|hydra_|srun$|slurm)/;
/** How long the ranks at the start barrier wait for the rest, some of which may never load MPI. */
const STRAGGLER_MILLISECONDS = 3000;
const MAX_GDB_RESTARTS = 3;

interface Held {
  readonly waiter: WaitingRank;
  readonly control: RunControl;
}

/** Attaches gdb to the ranks at the start barrier, and releases them together once breakpoints are set. */
export class Attacher {
  readonly pool: GdbPool;
  /** Resolves once a rank is under gdb with the breakpoints known so far. */
  readonly first: Promise<void>;
  hasAttached = false;
  private noteFirst = (): void => undefined;
  private readonly held: Held[] = [];
  /** Further threads of ranks that are already held at the barrier. */
  private readonly extraThreads: WaitingRank[] = [];
  /** The numbers of the ranks that gdb is attaching to. */
  private readonly attaching = new Set<number>();
  private readonly orphans = new Set<string>();
  private readonly warnings = new Set<string>();
  private releaseTimer: NodeJS.Timeout | undefined;
  private gdbRestarts = 0;
  private closed = false;

  constructor(
    private readonly debuggee: Debuggee,
    settings: DebugSettings,
    private readonly configured: Promise<void>,
  ) {
    this.pool = new GdbPool(debuggee, settings, (ranks, how) => this.reattach(ranks, how));
    this.first = new Promise((resolve) => (this.noteFirst = resolve));
  }

  async arrive(waiter: WaitingRank): Promise<void> {
    const { rank, pid, host, executable } = waiter;
    // A rank notices that its gdb has died before the adapter does.
    await this.debuggee.controlOf(rank)?.rank.gdb.mi.attempt('-gdb-show confirm');
    const existing = this.debuggee.controlOf(rank)?.rank;
    // The same process reaches the barrier again after `exec`, and with each of its threads after gdb has
    // died.
    const isKnown = existing
      ? existing.pid === pid
      : this.attaching.has(rank) && this.orphans.has(`${host} ${pid}`);
    if (this.closed || this.gdbRestarts > MAX_GDB_RESTARTS || LAUNCHER_PART.test(baseName(executable))) {
      waiter.release();
    } else if (isKnown) {
      if (existing && existing.state !== 'held')
        await existing.libraries.readAll().then(() => waiter.release());
      else this.extraThreads.push(waiter);
    } else if (existing ?? this.attaching.has(rank)) {
      this.releaseWithWarning(
        waiter,
        `${executable} runs without the debugger, since another process has its rank.`,
      );
    } else {
      await this.attachOrRelease(waiter);
    }
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.releaseTimer);
  }

  private async attachOrRelease(waiter: WaitingRank): Promise<void> {
    const { rank } = waiter;
    this.attaching.add(rank);
    this.debuggee.breakpoints.noteJobSize(waiter.size);
    clearTimeout(this.releaseTimer);
    await this.attach(waiter)
      .catch((error: unknown) =>
        this.releaseWithWarning(waiter, `A rank runs without the debugger. ${messageOf(error)}`),
      )
      .finally(() => {
        this.attaching.delete(rank);
        this.releaseWhenComplete(waiter.size);
      });
  }

  private async attach(waiter: WaitingRank): Promise<void> {
    const gdb = await this.pool.reserve(waiter.host);
    const isOrphan = this.orphans.has(`${waiter.host} ${waiter.pid}`);
    const allowTracing = (): Promise<void> => waiter.allowTracer(gdb.process.pid);
    // Once MPI has started it may have set its own permitted tracer, which is changed only if gdb is refused.
    if (!isOrphan) await allowTracing();
    const control = await this.pool.attach(gdb, waiter, allowTracing);
    this.held.push({ waiter, control });
    if (this.hasAttached) return;
    this.hasAttached = true;
    await this.debuggee.breakpoints.installIn(gdb);
    this.noteFirst();
  }

  private releaseWithWarning(waiter: WaitingRank, warning: string): void {
    if (!this.closed && !this.warnings.has(warning)) this.debuggee.client.warn(warning);
    this.warnings.add(warning);
    waiter.release();
  }

  private releaseWhenComplete(size: number): void {
    if (this.attaching.size > 0 || this.closed) return;
    const isComplete = this.debuggee.ranks.length >= size || this.warnings.size > 0;
    this.releaseTimer = setTimeout(() => void this.release(), isComplete ? 0 : STRAGGLER_MILLISECONDS);
  }

  private async release(): Promise<void> {
    await this.configured;
    const batch = this.held.splice(0);
    const gdbs = new Set(batch.map(({ control }) => control.rank.gdb));
    await Promise.all([...gdbs].map((gdb) => this.debuggee.breakpoints.installIn(gdb)));
    await Promise.all(batch.map(({ control }) => control.start()));
    for (const waiter of [...batch.map((held) => held.waiter), ...this.extraThreads.splice(0)])
      waiter.release();
  }

  /** The signal makes each rank remove the dead gdb's breakpoints and return to the start barrier. */
  private reattach(ranks: readonly Rank[], how: string): void {
    if (ranks.length === 0) return;
    for (const { process, gdb } of ranks) {
      this.orphans.add(`${process.host} ${process.pid}`);
      gdb.machine.signal(process.pid, WAKE_SIGNAL);
    }
    const consequence =
      ++this.gdbRestarts > MAX_GDB_RESTARTS
        ? 'It keeps failing, so the job runs on without it.'
        : 'A new one takes over. A rank that was stopped, but not at a breakpoint, runs on.';
    const whose = nameRanks(ranks.map(({ number }) => number));
    this.debuggee.client.warn(`The gdb of ${whose} ${how}. ${consequence}`);
  }
}
