import type { DebugProtocol } from '@vscode/debugprotocol';
import * as vscode from 'vscode';
import { memoized } from '../../../core/collections';
import type { ControlRequests, DebugStatus, Focus } from '../../../core/debugging';
import { UserError } from '../../../core/user-error';
import type { Job } from '../../../shell/job';
import type { Shell, TargetArgument } from '../../../shell/shell';
import type { ArrayQuestion, InspectRequests, LocatedArray, RankAnswer } from '../inspection/requests';
import type { StoppedRanks } from '../inspection/stopped-memory';
import type { RequestContext } from '../io/requests/handler';
import { memoryReference } from '../io/requests/memory';

/** Memory is read in pieces of this size, so that other requests to gdb are not held up. */
const MAX_READ_BYTES = 1 << 18;

interface Requests extends ControlRequests, InspectRequests {
  readMemory: { arguments: DebugProtocol.ReadMemoryArguments; result: { readonly data: string } };
  writeMemory: { arguments: DebugProtocol.WriteMemoryArguments; result: object };
}

export interface Connection {
  readonly session: vscode.DebugSession;
  readonly ask: (command: string, args: unknown, context?: RequestContext) => Promise<unknown>;
}

/** The editor's handle on a job's debug session. It outlives the session, as the job's panels do. */
export class JobDebugger implements StoppedRanks {
  connection: Connection | undefined;
  ranks: readonly number[] = [];
  stop = 1;
  revision = 0;

  constructor(readonly job: Job) {}

  get stopped(): number[] {
    return this.job.debugging?.ranks.flatMap(({ rank, state }) => (state === 'stopped' ? rank : [])) ?? [];
  }

  async ask<Name extends keyof Requests>(
    command: Name,
    args: Requests[Name]['arguments'],
    context?: RequestContext,
  ): Promise<Requests[Name]['result']> {
    if (!this.connection) throw notDebugged();
    return (await this.connection.ask(command, args, context)) as Requests[Name]['result'];
  }

  /** The rank that is selected in the Call Stack view. */
  get selectedRank(): number | undefined {
    const item = vscode.debug.activeStackItem;
    if (!item || item.session.id !== this.connection?.session.id) return undefined;
    return this.job.debugging?.ranks.find(({ threadId, otherThreadIds }) =>
      [threadId, ...otherThreadIds].includes(item.threadId),
    )?.rank;
  }

  /** The toolbar acts on the selected rank, so the selection moves to one that the new focus can step. */
  async setFocus(focus: Focus): Promise<void> {
    await this.ask('rankscope/setFocus', focus);
    const members = focus.kind === 'set' ? new Set(focus.ranks) : undefined;
    const movable = this.stopped.filter((rank) => members?.has(rank) ?? true);
    const [rank] = movable;
    if (rank === undefined || movable.includes(this.selectedRank ?? -1)) return;
    await this.ask('rankscope/reveal', { rank });
  }

  async locate(
    question: ArrayQuestion,
    ranks: readonly number[],
  ): Promise<readonly RankAnswer<LocatedArray>[]> {
    return (await this.ask('rankscope/locateArray', { ...question, ranks })).ranks;
  }

  async read(rank: number, address: bigint, count: number): Promise<Uint8Array> {
    const pieces: Buffer[] = [];
    for (let done = 0; done < count; done += MAX_READ_BYTES) {
      const range = {
        memoryReference: referenceTo(rank, address),
        offset: done,
        count: Math.min(MAX_READ_BYTES, count - done),
      };
      const piece = Buffer.from((await this.ask('readMemory', range)).data, 'base64');
      pieces.push(piece);
      if (piece.length < range.count) break;
    }
    return new Uint8Array(Buffer.concat(pieces));
  }

  async write(rank: number, address: bigint, bytes: Uint8Array): Promise<void> {
    await this.ask('writeMemory', {
      memoryReference: referenceTo(rank, address),
      data: Buffer.from(bytes).toString('base64'),
    });
    this.memoryChanged();
  }

  show(connection: Connection, status: DebugStatus): void {
    this.connection = connection;
    this.ranks = status.ranks.map(({ rank }) => rank);
    const { code } = this.job.recording.snapshot.description;
    this.job.showDebugging({
      ...status,
      attached: connection.session.configuration.request === 'attach',
      readStacks: async () => (await this.ask('rankscope/stacks', { code })).ranks,
    });
  }

  /** A second session that failed to attach ends without ending the first. */
  disconnect(session: vscode.DebugSession): void {
    if (session.id !== this.connection?.session.id) return;
    this.connection = undefined;
    this.noteResumed();
    this.job.showDebugging(null);
  }

  noteResumed(): void {
    this.stop++;
    this.revision++;
  }

  /** Values that were read while the rank was resuming are stale too. */
  rankStopped(): void {
    this.revision++;
  }

  memoryChanged(): void {
    this.revision++;
    this.job.showDebugging(this.job.debugging);
  }
}

export const debuggerOf = memoized((job: Job) => new JobDebugger(job));

/** The debugger of the active debug session, or else of the newest job that is being debugged. */
export function activeDebugger(shell: Shell): JobDebugger | undefined {
  const all = shell.jobs.map(debuggerOf).filter(({ connection }) => connection);
  return (
    all.find(({ connection }) => connection?.session.id === vscode.debug.activeDebugSession?.id) ?? all[0]
  );
}

/** For a command: the debugger of the job that it names, else of the active debug session. */
export function requireDebugger(shell: Shell, argument?: TargetArgument): JobDebugger {
  const named = argument && ('job' in argument ? argument : argument.target)?.job;
  const found = named ? debuggerOf(named) : activeDebugger(shell);
  if (!found?.connection) throw notDebugged();
  return found;
}

function notDebugged(): UserError {
  return new UserError(
    'The job is not being debugged.',
    'Start it with F5, or use "RankScope: Attach Debugger".',
  );
}

function referenceTo(number: number, address: bigint): string {
  return memoryReference({ number }, `0x${address.toString(16)}`);
}
