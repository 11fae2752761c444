import { readFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { remember } from '../../../core/collections';
import { messageOf, UserError } from '../../../core/user-error';
import { baseName } from '../../../core/wording';
import { ptraceScope } from '../../../launch/doctor/debugger';
import { PYTHON } from '../../../launch/launch-line';
import type { Debuggee } from './debuggee';
import { Gdb } from './gdb';
import { type Machine, THIS_MACHINE } from './machine';
import { nodeMachine } from './node-machine';
import type { Rank } from './rank';
import type { RunControl } from './run-control';
import type { DebugSettings } from './settings';
import type { RankProcess } from './start-barrier';

const REFUSED = /not permitted|denied/i;
/** Pauses between attempts to attach, since a rank handles a signal only when it is next scheduled. */
const RETRY_MILLISECONDS = [50, 250, 1000];

interface GdbSlot {
  readonly gdb: Promise<Gdb>;
  taken: number;
}

/** The session's gdbs. Each is started when a rank first needs it. */
export class GdbPool {
  private readonly slots = new Map<string, GdbSlot[]>();
  private readonly started = new Set<Gdb>();
  private readonly checked = new Set<string>();
  private closed = false;

  /** `lost` is given the ranks of a gdb that has died. */
  constructor(
    private readonly debuggee: Debuggee,
    private readonly settings: DebugSettings,
    private readonly lost: (ranks: readonly Rank[], how: string) => void,
    private readonly machineOf = (host: string): Machine =>
      host === hostname() ? THIS_MACHINE : nodeMachine(host, debuggee.directory),
  ) {}

  /** Finds out whether gdb works before a job is started for it. */
  async prepare(): Promise<void> {
    await this.slotOn(hostname()).gdb;
  }

  /** The gdb that will serve one more rank on that host. */
  reserve(host: string): Promise<Gdb> {
    const slot = this.slotOn(host);
    slot.taken++;
    return slot.gdb;
  }

  /**
   * Attaches and leaves the rank stopped. If the system refuses, `allowTracing` asks the rank's probe to let
   * this gdb trace it.
   */
  async attach(gdb: Gdb, process: RankProcess, allowTracing?: () => Promise<void>): Promise<RunControl> {
    let attempt = gdb.attach(process);
    for (const pause of RETRY_MILLISECONDS) {
      attempt = attempt.catch(async (error: unknown) => {
        if (!allowTracing || !REFUSED.test(messageOf(error))) throw error;
        await allowTracing();
        await delay(pause);
        return gdb.attach(process);
      });
    }
    const rank = await attempt.catch(async (error: unknown) => {
      throw await explainRefusal(process, messageOf(error), allowTracing !== undefined);
    });
    await this.checkSymbols(rank);
    return this.debuggee.add(rank);
  }

  /** `detach` lets the ranks run on. */
  async close(how: 'kill' | 'detach'): Promise<void> {
    this.closed = true;
    await Promise.allSettled([...this.slots.values()].flat().map(async ({ gdb }) => (await gdb)[how]()));
  }

  private slotOn(host: string): GdbSlot {
    if (this.closed) throw new UserError('The session has ended.', 'Start another.');
    const slots = remember(this.slots, host, (): GdbSlot[] => []);
    const free = slots.find(({ taken }) => taken < this.settings.ranksPerGdb);
    if (free) return free;
    const { breakpoints, client, notifier } = this.debuggee;
    const slot: GdbSlot = {
      taken: 0,
      gdb: Gdb.start(this.machineOf(host), this.settings, {
        breakpointChanged: (gdb, fields) => breakpoints.update(gdb, fields),
        warn: (sentence) => this.started.size === 0 && client.say(sentence),
        died: (gdb, how) => {
          slots.splice(slots.indexOf(slot), 1);
          breakpoints.forget(gdb);
          for (const rank of gdb.ranks) notifier.exited(rank);
          this.lost(gdb.ranks, how);
        },
      }).then((gdb) => {
        this.started.add(gdb);
        return gdb;
      }),
    };
    slots.push(slot);
    return slot;
  }

  private async checkSymbols(rank: Rank): Promise<void> {
    const { executable } = rank;
    if (this.checked.has(executable) || PYTHON.test(baseName(executable))) return;
    this.checked.add(executable);
    const answer = await rank
      .exchange('-interpreter-exec', 'console', 'info line main')
      .catch(() => undefined);
    if (/^Line \d+ of/m.test(answer?.printed ?? '')) return;
    this.debuggee.client.warn(
      `${executable} has no debug information, so its lines and variables are unknown. Build it with -g.`,
    );
  }
}

async function explainRefusal(
  { host, pid }: RankProcess,
  cause: string,
  hasProbe: boolean,
): Promise<UserError> {
  if (!REFUSED.test(cause))
    return new UserError(`gdb cannot attach (${cause}).`, 'The rank may have just ended.');
  const isLocal = host === hostname();
  const status = isLocal ? await readFile(`/proc/${pid}/status`, 'utf8').catch(() => '') : '';
  const scope = isLocal ? await ptraceScope() : 0;
  const owner = /^Uid:\s*(\d+)/m.exec(status)?.[1];
  if (/^TracerPid:\s*[1-9]/m.test(status))
    return new UserError('Another debugger is attached.', 'Detach it first.');
  if (owner && Number(owner) !== process.getuid?.()) {
    return new UserError("The job is another user's.", 'Debug it as that user.');
  }
  if (scope > (hasProbe ? 1 : 0)) {
    return new UserError(
      `This system forbids debugging: kernel.yama.ptrace_scope is ${scope}.`,
      `An administrator can set it to ${hasProbe ? 1 : 0}.`,
    );
  }
  return new UserError(
    'This system does not let gdb trace the process.',
    scope === 1
      ? 'The program blocks or handles SIGURG, by which RankScope asks it to admit gdb. Start the job under the debugger instead.'
      : 'A container needs "--cap-add SYS_PTRACE". A program that is set-user-ID or not dumpable cannot be debugged.',
  );
}
