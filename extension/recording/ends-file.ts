import { appendFile, readFile } from 'node:fs/promises';
import path from 'node:path';
import * as v from 'valibot';
import type { Process } from '../core/job';

export const ENDS_FILE = 'ends.jsonl';
const END = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ process: v.string(), event: v.picklist(['gone', 'stopped']), time: v.number() }),
);

/** `gone`: it was first seen to have died inside a call. `stopped`: RankScope began to stop its launch. */
type Event = v.InferOutput<typeof END>['event'];
export type ProcessName = Pick<Process, 'host' | 'pid' | 'rank'>;

/** The same for every reader, unlike `Process.id`. */
export function keyOfProcess({ host, pid, rank }: ProcessName): string {
  return `${host} ${pid} ${rank}`;
}

/**
 * What a killed process cannot record of its own end, in seconds since the job started. Any reader may append
 * a line, and the earliest counts.
 */
export class EndsFile {
  private readonly file: string;
  private readonly times = new Map<string, number>();
  private parsed = 0;
  private unwritten = '';

  constructor(directory: string) {
    this.file = path.join(directory, ENDS_FILE);
  }

  async refresh(): Promise<void> {
    const text = await readFile(this.file, 'utf8').catch(() => '');
    const whole = text.lastIndexOf('\n') + 1;
    for (const line of text.slice(this.parsed, whole).split('\n')) {
      const { success, output } = v.safeParse(END, line);
      if (success) this.remember(output.process, output.event, output.time);
    }
    this.parsed = whole;
  }

  timeOf(process: ProcessName, event: Event): number | undefined {
    return this.times.size > 0 ? this.times.get(`${event} ${keyOfProcess(process)}`) : undefined;
  }

  note(process: ProcessName, event: Event, time: number): void {
    if (this.timeOf(process, event) !== undefined) return;
    this.remember(keyOfProcess(process), event, time);
    this.unwritten += `${JSON.stringify({ process: keyOfProcess(process), event, time })}\n`;
  }

  /** Where the folder cannot be written, what was noted lasts only as long as this reader. */
  async write(): Promise<void> {
    const lines = this.unwritten;
    this.unwritten = '';
    if (lines) await appendFile(this.file, lines, { mode: 0o600 }).catch(() => undefined);
  }

  private remember(process: string, event: Event, time: number): void {
    const key = `${event} ${process}`;
    this.times.set(key, Math.min(time, this.times.get(key) ?? Infinity));
  }
}
