import type { Socket } from 'node:net';
import pLimit from 'p-limit';
import type { RelayedNode } from '../../core/nodes';
import { messageOf } from '../../core/user-error';
import { BUDGET_FILE } from '../../generated/format';
import { readBudget } from '../../recording/budget';
import { nodesBinding } from './binding';
import { encodeAnswer, readSyncBatch, replaceCommand, type SyncBatch } from './wire';

/** A relay reports ten times a second. */
const SILENT_SECONDS = 3;
/**
 * An idle connection is closed, since a TLS record whose length was changed in transit leaves both sides
 * waiting.
 */
const HANG_UP_SECONDS = 4;
const MAX_SILENCES = 20;

export interface LinkContext {
  readonly directory: string;
  /** Nanoseconds since 1970, never stepped. */
  now(): bigint;
  /** Seconds since the job started. */
  age(): number;
  /** The files that every node needs, by name. */
  readonly sharedFiles: ReadonlyMap<string, string>;
}

/** The host's end of the record stream from one relay, across reconnections. */
export class NodeLink {
  /** Why the last sync batch could not be stored. */
  failure: string | null = null;
  /** Counted in ticks and not by the clock, so that a stall of the host is not blamed on the node. */
  quietSeconds = 0;
  private socket: Socket | undefined;
  private bytesSeen = 0;
  private idleSeconds = 0;
  private storing = false;
  private lastSeenAt: number;
  private latest: Omit<SyncBatch, 'commands'> = { busy: true, clockOffset: 0, clockError: 0 };
  private silences: RelayedNode['silences'] = [];
  private commands: Buffer[] = [];
  private readonly mutex = pLimit(1);

  constructor(
    readonly node: string,
    private readonly setting: LinkContext,
  ) {
    this.lastSeenAt = setting.age();
  }

  get isConnected(): boolean {
    return this.socket?.destroyed === false;
  }

  get state(): RelayedNode['state'] {
    if (this.silences.at(-1)?.to === null) return 'silent';
    return this.latest.busy ? 'live' : 'ended';
  }

  /** Replaces the previous connection, whose last sync batch is stored first. */
  serve(socket: Socket): void {
    this.socket?.destroy();
    this.socket = socket;
    this.bytesSeen = socket.bytesRead;
    this.idleSeconds = 0;
    this.mutex(() => this.receiveBatches(socket)).catch(() => void socket.destroy());
  }

  /** Queues a command for the next answer. It is not sent again if that answer is lost. */
  send(command: Buffer): void {
    this.commands.push(command);
  }

  tick(seconds: number): void {
    const bytes = this.socket?.bytesRead ?? 0;
    // On a slow link one sync batch may take long, but its bytes keep coming.
    const active = this.failure === null && (this.storing || bytes > this.bytesSeen);
    this.bytesSeen = bytes;
    this.quietSeconds = active ? 0 : this.quietSeconds + seconds;
    if (this.quietSeconds >= SILENT_SECONDS) this.markSilent();
    this.idleSeconds = active ? 0 : this.idleSeconds + seconds;
    if (this.idleSeconds >= HANG_UP_SECONDS) this.socket?.destroy();
  }

  /** Records that have not arrived by now are lost. */
  async close(): Promise<void> {
    if (this.isConnected) this.markSilent();
    this.socket?.destroy();
    // Waits until every connection has been served.
    await this.mutex(() => undefined);
  }

  describe(jobEnded: boolean): RelayedNode {
    const { node: name, silences, latest } = this;
    const state = jobEnded && this.state === 'live' ? 'killed' : this.state;
    return { name, state, clockOffset: latest.clockOffset, clockError: latest.clockError, silences };
  }

  private markSilent(): void {
    if (this.state !== 'live') return;
    this.silences = [...this.silences, { from: this.lastSeenAt, to: null }].slice(-MAX_SILENCES);
  }

  private async receiveBatches(socket: Socket): Promise<void> {
    const filesSent = new Map<string, string>();
    for (;;) {
      const { commands, ...batch } = await readSyncBatch(socket);
      const received = this.setting.now();
      if (commands.length > 0) await this.store(commands);
      const budget = await readBudget(this.setting.directory);
      this.latest = batch;
      this.lastSeenAt = this.setting.age();
      this.quietSeconds = this.idleSeconds = 0;
      if (this.state === 'silent') {
        this.silences = this.silences.map(({ from, to }) => ({ from, to: to ?? this.lastSeenAt }));
      }
      const files = new Map(this.setting.sharedFiles);
      if (budget) files.set(BUDGET_FILE, `${budget.used} ${budget.metadata}`);
      for (const [name, text] of files) {
        if (filesSent.get(name) !== text) this.send(replaceCommand(name, text));
        filesSent.set(name, text);
      }
      socket.write(encodeAnswer(this.commands.splice(0), received, this.setting.now()));
    }
  }

  private async store(commands: Buffer): Promise<void> {
    this.storing = true;
    try {
      await nodesBinding().storeSyncBatch(this.setting.directory, commands);
      this.failure = null;
    } catch (error) {
      this.failure = messageOf(error);
      throw error;
    } finally {
      this.storing = false;
    }
  }
}
