import { closeSync, readSync, writeSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { ReadStream } from 'node:tty';
import { RankMarkFilter } from '../core/job-output';
import type { OutputWriter } from '../recording/output-files';
import { launchBinding } from './binding';
import { codeOf } from './files';
import { Scrollback } from './scrollback';

export interface TerminalSize {
  readonly columns: number;
  readonly rows: number;
}

export interface JobTerminal {
  /** The listener first gets the newest of the earlier output. Returns the way to stop listening. */
  onOutput(listener: (text: string) => void): () => void;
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
  /** Resolves when no more output can come. That is after the job's end, if it has left processes running. */
  readonly finished = new Promise<void>((resolve) => this.output.once('close', resolve));
  private readonly scrollback = new Scrollback();
  private readonly marks: RankMarkFilter | undefined;
  private unsent = Buffer.alloc(0);
  private closed = false;

  constructor(
    { columns, rows }: TerminalSize,
    private readonly log: OutputWriter,
    hasRankMarks: boolean,
  ) {
    this.marks = hasRankMarks ? new RankMarkFilter() : undefined;
    this.resize(columns, rows);
    this.output.on('data', (bytes: Buffer) => this.receive(bytes));
    this.output.on('error', () => (this.closed = true));
    this.output.on('end', () => (this.closed = true));
  }

  /** How much the job has written. */
  get outputBytes(): number {
    return this.log.bytes;
  }

  onOutput(listener: (text: string) => void): () => void {
    return this.scrollback.follow(listener);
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
    this.log.close();
    this.scrollback.add(this.decoder.end() + (this.marks?.end() ?? ''));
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
    this.log.close();
    this.output.unref();
    closeSync(this.ends.job);
  }

  private drain(): void {
    const bytes = Buffer.alloc(1 << 16);
    // Bounded, since a process that is left may never stop writing.
    for (let left = MAX_UNREAD_BYTES, count; left > 0; left -= count) {
      count = this.transfer(() => readSync(this.ends.host, bytes));
      if (count === 0) return;
      this.receive(bytes.subarray(0, count));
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

  private receive(bytes: Buffer): void {
    this.log.write(bytes);
    const shown = this.marks ? Buffer.from(this.marks.write(bytes.toString('latin1')), 'latin1') : bytes;
    this.scrollback.add(this.decoder.write(shown));
  }
}
