import type { Socket } from 'node:net';
import pLimit from 'p-limit';
import type { RelayedNode } from '../../core/nodes';
import { messageOf } from '../../core/user-error';
import { BUDGET_FILE, readBudget } from '../../recording/budget';
import { nodesBinding } from './binding';
import { encodeAnswer, readRound, replaceOrder, type Round } from './wire';

/** A relay reports ten times a second. */
const SILENT_SECONDS = 3;
/** A record whose length was changed on the way leaves each side waiting for the other. */
const HANG_UP_SECONDS = 4;
const MOST_SILENCES = 20;

export interface LinkSetting {
  readonly directory: string;
  /** Nanoseconds since 1970, never stepped. */
  now(): bigint;
  /** Seconds since the job started. */
  age(): number;
  /** The files that every node needs, by name. */
  readonly sharedFiles: ReadonlyMap<string, string>;
}

/** The host's end of one relay's records, over however many connections they take. */
export class NodeLink {
  /** Why the last round could not be stored. */
  failure: string | null = null;
  /** Counted only while the host is attentive, so that its own stall is not taken for the node's. */
  quietSeconds = 0;
  private socket: Socket | undefined;
  private bytesSeen = 0;
  private idleSeconds = 0;
  private storing = false;
  private heardAt: number;
  private latest: Omit<Round, 'orders'> = { busy: true, clockOffset: 0, clockError: 0 };
  private silences: RelayedNode['silences'] = [];
  private orders: Buffer[] = [];
  private readonly mutex = pLimit(1);

  constructor(
    readonly node: string,
    private readonly setting: LinkSetting,
  ) {
    this.heardAt = setting.age();
  }

  get isConnected(): boolean {
    return this.socket?.destroyed === false;
  }

  get state(): RelayedNode['state'] {
    if (this.silences.at(-1)?.to === null) return 'silent';
    return this.latest.busy ? 'live' : 'ended';
  }

  /** Takes the place of the connection before, whose last round is stored first. */
  serve(socket: Socket): void {
    this.socket?.destroy();
    this.socket = socket;
    this.bytesSeen = socket.bytesRead;
    this.idleSeconds = 0;
    this.mutex(() => this.takeRounds(socket)).catch(() => void socket.destroy());
  }

  /** It goes out with the next answer, and is not repeated. */
  send(order: Buffer): void {
    this.orders.push(order);
  }

  tick(seconds: number): void {
    const bytes = this.socket?.bytesRead ?? 0;
    // On a slow link one round may take long, but its bytes keep coming.
    const active = this.failure === null && (this.storing || bytes > this.bytesSeen);
    this.bytesSeen = bytes;
    this.quietSeconds = active ? 0 : this.quietSeconds + seconds;
    if (this.quietSeconds >= SILENT_SECONDS) this.fallSilent();
    this.idleSeconds = active ? 0 : this.idleSeconds + seconds;
    if (this.idleSeconds >= HANG_UP_SECONDS) this.socket?.destroy();
  }

  /** Whatever has not come by now is lost. */
  async close(): Promise<void> {
    if (this.isConnected) this.fallSilent();
    this.socket?.destroy();
    // Waits until every connection has been served.
    await this.mutex(() => undefined);
  }

  describe(jobEnded: boolean): RelayedNode {
    const { node: name, silences, latest } = this;
    const state = jobEnded && this.state === 'live' ? 'killed' : this.state;
    return { name, state, clockOffset: latest.clockOffset, clockError: latest.clockError, silences };
  }

  private fallSilent(): void {
    if (this.state !== 'live') return;
    this.silences = [...this.silences, { from: this.heardAt, to: null }].slice(-MOST_SILENCES);
  }

  private async takeRounds(socket: Socket): Promise<void> {
    const filesSent = new Map<string, string>();
    for (;;) {
      const { orders, ...round } = await readRound(socket);
      const received = this.setting.now();
      if (orders.length > 0) await this.store(orders);
      const budget = await readBudget(this.setting.directory);
      this.latest = round;
      this.heardAt = this.setting.age();
      this.quietSeconds = this.idleSeconds = 0;
      if (this.state === 'silent') {
        this.silences = this.silences.map(({ from, to }) => ({ from, to: to ?? this.heardAt }));
      }
      const files = new Map(this.setting.sharedFiles);
      if (budget) files.set(BUDGET_FILE, `${budget.used} ${budget.facts}`);
      for (const [name, text] of files) {
        if (filesSent.get(name) !== text) this.send(replaceOrder(name, text));
        filesSent.set(name, text);
      }
      socket.write(encodeAnswer(this.orders.splice(0), received, this.setting.now()));
    }
  }

  private async store(orders: Buffer): Promise<void> {
    this.storing = true;
    try {
      await nodesBinding().storeRound(this.setting.directory, orders);
      this.failure = null;
    } catch (error) {
      this.failure = messageOf(error);
      throw error;
    } finally {
      this.storing = false;
    }
  }
}
