import { setTimeout as delay } from 'node:timers/promises';
import { messageOf, UserError } from '../../../core/user-error';
import { Conditions } from './conditions';
import type { GdbHandle } from './gdb-handle';
import type { GdbProcess, Machine } from './machine';
import { GdbError, MiClient } from './mi/client';
import { quote } from './mi/syntax';
import { type MiTuple, text, tuple } from './mi/values';
import { Python } from './python/python';
import { WAKE_SIGNAL, Rank } from './rank';
import type { DebugSettings } from './settings';
import type { RankProcess } from './start-barrier';

export const FATAL_SIGNALS = ['SIGSEGV', 'SIGBUS', 'SIGFPE', 'SIGILL', 'SIGABRT', 'SIGSYS'];
const QUIT_MILLISECONDS = 10_000;

const SET_UP = [
  // Each rank stops and runs by itself, and gdb answers meanwhile.
  'set mi-async on',
  'set non-stop on',
  'set confirm off',
  'set pagination off',
  'set width 0',
  'set print thread-events off',
  'set print inferior-events off',
  'set print frame-arguments none',
  'set print object on',
  'set unwindonsignal on',
  // Looking at a value must not change a rank. `Frame` allows calls where the user asks for one.
  'set may-call-functions off',
  'set auto-solib-add off',
  // Quicker, and a rank stays at its breakpoint if gdb dies.
  'set breakpoint always-inserted on',
  'handle all nostop noprint pass',
  'handle SIGINT nostop noprint pass',
  // gdb itself uses SIGSTOP to stop a thread.
  'handle SIGSTOP stop print nopass',
  `handle ${FATAL_SIGNALS.join(' ')} ${WAKE_SIGNAL} stop print pass`,
];

export interface GdbListener {
  breakpointChanged(gdb: Gdb, fields: MiTuple): void;
  /** gdb ended without having been asked to. */
  died(gdb: Gdb, how: string): void;
  warn(text: string): void;
}

/** One gdb, with an inferior for each of its ranks. */
export class Gdb implements GdbHandle {
  readonly mi: MiClient;
  readonly python: Python;
  readonly conditions: Conditions;
  /** By gdb's name for the inferior. */
  private readonly inferiors = new Map<string, Rank>();
  private readonly rankByThread = new Map<string, Rank>();
  private killed: Rank | undefined;
  private expectedToEnd = true;
  private readonly hitCounts = new Map<string, string>();
  private readonly hits: string[] = [];
  private readonly warning: string[] = [];

  static async start(machine: Machine, settings: DebugSettings, listener: GdbListener): Promise<Gdb> {
    const process = await machine.startGdb([
      settings.gdb,
      '--interpreter=mi3',
      '--quiet',
      // Otherwise gdb prompts about downloading debug information, and nobody can answer.
      ...['-iex', 'set debuginfod enabled off'],
    ]);
    const gdb = new Gdb(machine, process, listener);
    await gdb.setUp(settings).catch((error: unknown) => {
      process.kill();
      throw new UserError(
        `The debugger "${settings.gdb}" does not work: ${messageOf(error)}`,
        'RankScope needs gdb 10 or later.',
      );
    });
    gdb.expectedToEnd = false;
    return gdb;
  }

  private constructor(
    readonly machine: Machine,
    readonly process: GdbProcess,
    private readonly listener: GdbListener,
  ) {
    this.mi = new MiClient(process, {
      event: (name, fields) => this.route(name, fields),
      log: (line) => this.noteWarning(line),
    });
    this.python = new Python(this.mi);
    this.conditions = new Conditions(this.python);
    void process.ended.then((how) => {
      if (!this.expectedToEnd) listener.died(this, how);
      for (const rank of this.inferiors.values()) rank.forget();
    });
  }

  /** Leaves the rank stopped. */
  async attach(process: RankProcess): Promise<Rank> {
    const group = text(await this.mi.send('-add-inferior'), 'inferior');
    const rank = new Rank(process, this, Number(group.slice(1)));
    this.inferiors.set(group, rank);
    await this.mi.send(`-target-attach --thread-group ${group} ${process.pid}`).catch((error: unknown) => {
      this.inferiors.delete(group);
      throw error;
    });
    await rank.allStopped();
    await Promise.all([rank.libraries.watch(), this.conditions.addRank(rank.inferior, rank.number)]);
    return rank;
  }

  get ranks(): Rank[] {
    return [...this.inferiors.values()];
  }

  /** Takes its breakpoints out of the ranks and lets them run on. */
  async detach(): Promise<void> {
    this.expectedToEnd = true;
    void this.mi.attempt('-gdb-exit');
    await Promise.race([this.process.ended, delay(QUIT_MILLISECONDS, undefined, { ref: false })]);
    await this.kill();
  }

  async kill(): Promise<void> {
    this.expectedToEnd = true;
    this.process.kill();
    await this.process.ended;
  }

  private async setUp({ sourceFileMap, setupCommands }: DebugSettings): Promise<void> {
    const run = (command: string): Promise<MiTuple> => this.mi.send('-interpreter-exec console', command);
    await Promise.all([...SET_UP.map(run), this.mi.send('-enable-pretty-printing'), this.python.load()]);
    const paths = Object.entries(sourceFileMap).map(
      (pair) => `set substitute-path ${pair.map(quote).join(' ')}`,
    );
    for (const command of [...paths, ...setupCommands]) {
      await run(command).catch((error: unknown) => {
        if (!(error instanceof GdbError)) throw error;
        this.listener.warn(`gdb refused "${command}": ${error.message}`);
      });
    }
  }

  /** Collects the lines that gdb prints before it stops a thread whose breakpoint condition cannot be evaluated. */
  private noteWarning(line: string): void {
    if (this.warning.length > 0 || line.startsWith('Error in testing')) this.warning.push(line);
  }

  private route(name: string, fields: MiTuple): void {
    if (name === 'breakpoint-modified') this.noteBreakpoint(tuple(fields, 'bkpt'));
    else if (name === 'thread-group-exited') this.noteExit(fields);
    else if (text(fields, 'reason') === 'exited-signalled')
      this.killed?.listener?.ended({ signal: text(fields, 'signal-name') });
    else this.routeToRank(name, fields);
  }

  private routeToRank(name: string, fields: MiTuple): void {
    const group = text(fields, 'group-id') || text(fields, 'thread-group');
    const rank = this.inferiors.get(group) ?? this.rankByThread.get(text(fields, 'thread-id'));
    if (rank && name === 'thread-created') this.rankByThread.set(text(fields, 'id'), rank);
    if (name === 'thread-exited') this.rankByThread.delete(text(fields, 'id'));
    const stop = name === 'stopped' && {
      hits: this.hits.splice(0),
      warning: this.warning.splice(0).join(''),
    };
    rank?.handleEvent(name, { ...fields, ...stop });
  }

  /**
   * A stop event names only one of the breakpoints at its address, so hits are found by their rising hit
   * counts.
   */
  private noteBreakpoint(fields: MiTuple): void {
    if (text(fields, 'catch-type') === 'load') return;
    const [number, times] = [text(fields, 'number'), text(fields, 'times')];
    if (times !== (this.hitCounts.get(number) ?? '0')) this.hits.push(number);
    this.hitCounts.set(number, times);
    this.listener.breakpointChanged(this, fields);
  }

  /** gdb names the signal that killed a process in its next event, which does not name the process. */
  private noteExit(fields: MiTuple): void {
    const rank = this.inferiors.get(text(fields, 'id'));
    const code = text(fields, 'exit-code');
    this.inferiors.delete(text(fields, 'id'));
    rank?.forget();
    if (code) rank?.listener?.ended({ code: parseInt(code, 8) });
    else this.killed = rank;
  }
}
