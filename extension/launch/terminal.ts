import { closeSync, readSync, writeSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { ReadStream } from 'node:tty';
import { launchBinding } from './binding';
import { codeOf } from './files';

export interface TerminalSize {
  readonly columns: number;
  readonly rows: number;
}

export interface JobTerminal {
  /** The first listener also gets the output from before it was added. */
  onOutput(listener: (text: string) => void): void;
  write(text: string): void;
  resize(columns: number, rows: number): void;
}

const RETRY_MILLISECONDS = 10;
/** More than the kernel buffers for a terminal. */
const MAX_UNREAD_BYTES = 1 << 20;
const KEYS = [
  ['\x03', 'SIGINT'],
  ['\x1c', 'SIGQUIT'],
] as const;

/** A real terminal, so that the job's output is line-buffered and Ctrl-C and Ctrl-D work. */
export class PseudoTerminal implements JobTerminal {
  readonly ends = launchBinding().openTerminal();
  /** Called for each key that sends a signal. */
  onKey: ((signal: NodeJS.Signals) => void) | undefined;
  private readonly output = new ReadStream(this.ends.host);
  private readonly decoder = new StringDecoder();
  private readonly listeners: ((text: string) => void)[] = [];
  private buffered = '';
  private unsent = Buffer.alloc(0);
  private closed = false;

  constructor({ columns, rows }: TerminalSize) {
    this.resize(columns, rows);
    this.output.on('data', (bytes: Buffer) => this.emit(this.decoder.write(bytes)));
    this.output.on('error', () => (this.closed = true));
    this.output.on('end', () => (this.closed = true));
  }

  onOutput(listener: (text: string) => void): void {
    this.listeners.push(listener);
    const earlier = this.buffered;
    this.buffered = '';
    this.emit(earlier);
  }

  write(text: string): void {
    for (const [key, signal] of KEYS) if (text.includes(key)) this.onKey?.(signal);
    const idle = this.unsent.length === 0;
    this.unsent = Buffer.concat([this.unsent, Buffer.from(text)]);
    if (idle) this.send();
  }

  resize(columns: number, rows: number): void {
    if (!this.closed) launchBinding().resizeTerminal(this.ends.host, columns, rows);
  }

  /** The job's side of the terminal stays open until now, because Node drops unread output on a hang-up. */
  close(): void {
    this.drain();
    this.emit(this.decoder.end());
    this.closed = true;
    this.output.destroy();
    closeSync(this.ends.job);
  }

  /**
   * Use instead of `close` if processes outlive the job and may still write. The terminal closes with the
   * last of them.
   */
  leaveOpen(): void {
    this.drain();
    this.output.unref();
    closeSync(this.ends.job);
  }

  private drain(): void {
    const bytes = Buffer.alloc(1 << 16);
    // Bounded, since a process that is left may never stop writing.
    for (let left = MAX_UNREAD_BYTES, count; left > 0; left -= count) {
      count = this.transfer(() => readSync(this.ends.host, bytes));
      if (count === 0) return;
      this.emit(this.decoder.write(bytes.subarray(0, count)));
    }
  }

  /** Writes without blocking. Node's own writes to a terminal block when the job does not read. */
  private send(): void {
    this.unsent = this.unsent.subarray(this.transfer(() => writeSync(this.ends.host, this.unsent)));
    if (this.unsent.length > 0 && !this.closed) setTimeout(() => this.send(), RETRY_MILLISECONDS);
  }

  private transfer(operation: () => number): number {
    try {
      return this.closed ? 0 : operation();
    } catch (error) {
      if (codeOf(error) === 'EAGAIN' || codeOf(error) === 'EIO') return 0;
      throw error;
    }
  }

  private emit(text: string): void {
    if (this.listeners.length === 0) this.buffered += text;
    else if (text) for (const listener of this.listeners) listener(text);
  }
}
