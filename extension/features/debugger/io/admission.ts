import { nameRanks } from '../../../core/rank-set';
import { messageOf } from '../../../core/user-error';
import { baseName } from '../../../core/wording';
import type { Debuggee } from './debuggee';
import type { Arrival } from './gate';
import { GdbPool } from './pool';
import { NUDGE, type Rank } from './rank';
import type { RunControl } from './run-control';
import type { DebugSettings } from './settings';

/** Launchers and their daemons, which may load OpenCL to discover the hardware and are not ranks. */
const LAUNCHER_PART = /^(mpirun|mpiexec|orte(run|d)|prte|hydra_|srun$|slurm)/;
/** How long the ranks at the start barrier wait for the rest, some of which may never load MPI. */
const STRAGGLER_MILLISECONDS = 3000;
const MOST_REVIVALS = 3;

interface Held {
  readonly arrival: Arrival;
  readonly control: RunControl;
}

/** Attaches gdb to the ranks at the start barrier, and releases them together once breakpoints are set. */
export class Admission {
  readonly pool: GdbPool;
  /** Resolves once a rank is under gdb with the breakpoints known so far. */
  readonly first: Promise<void>;
  hasAdmitted = false;
  private noteFirst = (): void => undefined;
  private readonly held: Held[] = [];
  /** Further threads of ranks that are already held at the barrier. */
  private readonly repeats: Arrival[] = [];
  /** The numbers of the ranks that gdb is attaching to. */
  private readonly attaching = new Set<number>();
  private readonly orphans = new Set<string>();
  private readonly complaints = new Set<string>();
  private patience: NodeJS.Timeout | undefined;
  private revivals = 0;
  private closed = false;

  constructor(
    private readonly debuggee: Debuggee,
    settings: DebugSettings,
    private readonly configured: Promise<void>,
  ) {
    this.pool = new GdbPool(debuggee, settings, (ranks, how) => this.revive(ranks, how));
    this.first = new Promise((resolve) => (this.noteFirst = resolve));
  }

  async arrive(arrival: Arrival): Promise<void> {
    const { rank, pid, host, executable } = arrival;
    // A rank notices that its gdb has died before the adapter does.
    await this.debuggee.controlOf(rank)?.rank.gdb.mi.attempt('-gdb-show confirm');
    const holder = this.debuggee.controlOf(rank)?.rank;
    // The same process reaches the barrier again after `exec`, and with each of its threads after gdb has
    // died.
    const isKnown = holder
      ? holder.pid === pid
      : this.attaching.has(rank) && this.orphans.has(`${host} ${pid}`);
    if (this.closed || this.revivals > MOST_REVIVALS || LAUNCHER_PART.test(baseName(executable))) {
      arrival.release();
    } else if (isKnown) {
      if (holder && holder.state !== 'held') await holder.libraries.readAll().then(() => arrival.release());
      else this.repeats.push(arrival);
    } else if (holder ?? this.attaching.has(rank)) {
      this.turnAway(arrival, `${executable} runs without the debugger, since another process has its rank.`);
    } else {
      await this.take(arrival);
    }
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.patience);
  }

  private async take(arrival: Arrival): Promise<void> {
    const { rank } = arrival;
    this.attaching.add(rank);
    clearTimeout(this.patience);
    await this.admit(arrival)
      .catch((error: unknown) =>
        this.turnAway(arrival, `A rank runs without the debugger. ${messageOf(error)}`),
      )
      .finally(() => {
        this.attaching.delete(rank);
        this.releaseWhenComplete(arrival.size);
      });
  }

  private async admit(arrival: Arrival): Promise<void> {
    const gdb = await this.pool.reserve(arrival.host);
    const isOrphan = this.orphans.has(`${arrival.host} ${arrival.pid}`);
    const knock = (): Promise<void> => arrival.openTo(gdb.process.pid);
    // Once MPI has started it may have set its own permitted tracer, which is changed only if gdb is refused.
    if (!isOrphan) await knock();
    const control = await this.pool.attach(gdb, arrival, knock);
    this.held.push({ arrival, control });
    if (this.hasAdmitted) return;
    this.hasAdmitted = true;
    await this.debuggee.breakpoints.installIn(gdb);
    this.noteFirst();
  }

  private turnAway(arrival: Arrival, complaint: string): void {
    if (!this.closed && !this.complaints.has(complaint)) this.debuggee.client.warn(complaint);
    this.complaints.add(complaint);
    arrival.release();
  }

  private releaseWhenComplete(size: number): void {
    if (this.attaching.size > 0 || this.closed) return;
    const isComplete = this.debuggee.ranks.length >= size || this.complaints.size > 0;
    this.patience = setTimeout(() => void this.release(), isComplete ? 0 : STRAGGLER_MILLISECONDS);
  }

  private async release(): Promise<void> {
    await this.configured;
    const batch = this.held.splice(0);
    const gdbs = new Set(batch.map(({ control }) => control.rank.gdb));
    await Promise.all([...gdbs].map((gdb) => this.debuggee.breakpoints.installIn(gdb)));
    await Promise.all(batch.map(({ control }) => control.start()));
    for (const arrival of [...batch.map((held) => held.arrival), ...this.repeats.splice(0)])
      arrival.release();
  }

  /** The signal makes each rank remove the dead gdb's breakpoints and return to the start barrier. */
  private revive(ranks: readonly Rank[], how: string): void {
    if (ranks.length === 0) return;
    for (const { process, gdb } of ranks) {
      this.orphans.add(`${process.host} ${process.pid}`);
      gdb.machine.signal(process.pid, NUDGE);
    }
    const sequel =
      ++this.revivals > MOST_REVIVALS
        ? 'It keeps failing, so the job runs on without it.'
        : 'A new one takes over. A rank that was stopped, but not at a breakpoint, runs on.';
    const whose = nameRanks(ranks.map(({ number }) => number));
    this.debuggee.client.warn(`The gdb of ${whose} ${how}. ${sequel}`);
  }
}
