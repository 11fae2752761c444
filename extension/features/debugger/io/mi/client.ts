import { createInterface } from 'node:readline';
import type { GdbProcess } from '../machine';
import { parseRecord, quote } from './syntax';
import { type MiTuple, text } from './values';

/** gdb refused a command. The message is gdb's own. */
export class GdbError extends Error {}

export interface MiReply {
  readonly fields: MiTuple;
  /** What gdb printed while it ran the command. */
  readonly printed: string;
}

export interface MiListener {
  event(name: string, fields: MiTuple): void;
  /** A warning that belongs to no reply. */
  log(text: string): void;
}

interface Pending {
  resolve(reply: MiReply): void;
  reject(error: Error): void;
}

/** Commands may be sent without waiting: gdb runs them in order, and each reply carries its command's token. */
export class MiClient {
  private readonly pending = new Map<number, Pending>();
  private lastToken = 0;
  private printed = '';
  private ending: string | undefined;

  constructor(
    private readonly process: GdbProcess,
    private readonly listener: MiListener,
  ) {
    // A write may fail because gdb has just ended. The command is then rejected below.
    process.input.on('error', () => undefined);
    createInterface(process.output.setEncoding('latin1')).on('line', (line) => this.receive(line));
    void process.ended.then((how) => {
      this.ending = `gdb ${how}.`;
      for (const pending of this.pending.values()) pending.reject(new GdbError(this.ending));
      this.pending.clear();
    });
  }

  /** `operation` is sent as it is, so it must hold no user's text. Each parameter is quoted. */
  exchange(operation: string, ...parameters: readonly string[]): Promise<MiReply> {
    if (this.ending) return Promise.reject(new GdbError(this.ending));
    const token = ++this.lastToken;
    this.process.input.write(`${token}${[operation, ...parameters.map(quote)].join(' ')}\n`);
    return new Promise((resolve, reject) => this.pending.set(token, { resolve, reject }));
  }

  async send(operation: string, ...parameters: readonly string[]): Promise<MiTuple> {
    return (await this.exchange(operation, ...parameters)).fields;
  }

  /** Like `send`, but ignores a failure, as when the command's thread has just ended. */
  async attempt(operation: string, ...parameters: readonly string[]): Promise<MiTuple> {
    return this.send(operation, ...parameters).catch(() => ({}));
  }

  private receive(line: string): void {
    const record = parseRecord(line);
    // What gdb prints of a thread's stop, or after a reply, belongs to no command.
    if (!record || (record.kind === 'event' && record.name === 'stopped')) this.printed = '';
    if (record?.kind === 'event') this.listener.event(record.name, record.fields);
    else if (record?.kind === 'log') this.listener.log(record.text);
    else if (record?.kind === 'console' && this.pending.size > 0) this.printed += record.text;
    else if (record?.kind === 'result') {
      const { token, name, fields } = record;
      const pending = this.pending.get(token);
      this.pending.delete(token);
      if (name === 'error') pending?.reject(new GdbError(text(fields, 'msg')));
      else pending?.resolve({ fields, printed: this.printed });
      this.printed = '';
    }
  }
}
