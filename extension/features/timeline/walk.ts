import type { JobSnapshot, Process } from '../../core/job';
import { Pacer } from '../../core/pacer';
import type { Recording } from '../../core/recording';
import type { TraceRecord } from '../../core/trace';

/** How much is read per round, over all processes. It bounds how long a record waits in memory for its match. */
const ROUND_BYTES = 32 << 20;
const PAGE_BYTES = { min: 8 << 10, max: 256 << 10 };

export interface Work {
  readonly signal?: AbortSignal;
  /** From 0 to 1. */
  readonly report?: (fraction: number) => void;
}

interface Cursor {
  position: number;
  time: number;
}

/** Reads the processes' histories side by side in time. Each read continues where the last one stopped. */
export class TraceWalk {
  private readonly cursors = new Map<number, Cursor>();
  private calls = 0;

  constructor(private readonly recording: Recording) {}

  async *pages(
    { signal, report }: Work,
    processes = this.recording.snapshot.processes,
  ): AsyncGenerator<{ process: Process; records: readonly TraceRecord[] }> {
    const { snapshot } = this.recording;
    // Stop at the present, since a running job may write faster than this reads.
    const horizon = snapshot.phase === 'running' ? ageOf(snapshot) : Infinity;
    const kept = report
      ? snapshot.processes.reduce((sum, { progress }) => sum + progress, -snapshot.dropped)
      : 0;
    const bytes = Math.max(PAGE_BYTES.min, Math.min(PAGE_BYTES.max, ROUND_BYTES / processes.length));
    const pacer = new Pacer(signal);
    let unread = processes.map((process) => ({ process, cursor: this.cursorOf(process) }));
    while (unread.length > 0) {
      // Read the half of the processes that are furthest behind, so that a busy rank keeps up with a quiet one.
      const round = unread.sort((a, b) => a.cursor.time - b.cursor.time);
      unread = round.splice(Math.ceil(round.length / 2));
      for (const entry of round) {
        const { process, cursor } = entry;
        signal?.throwIfAborted();
        if (pacer.due) await pacer.rest();
        const { records, next, more } = await this.recording.trace(process, cursor.position, bytes);
        cursor.position = next;
        for (const record of records) {
          if (record.kind !== 'call') continue;
          this.calls++;
          cursor.time = record.end;
        }
        if (more && cursor.time < horizon) unread.push(entry);
        report?.(Math.min(1, this.calls / Math.max(1, kept)));
        yield { process, records };
      }
    }
  }

  private cursorOf({ id }: Process): Cursor {
    const cursor = this.cursors.get(id) ?? { position: 0, time: 0 };
    this.cursors.set(id, cursor);
    return cursor;
  }
}

/** How long the job has run; 0 if its end is unknown. */
export function ageOf({ description, phase }: JobSnapshot): number {
  if (phase === 'abandoned') return 0;
  const until = description.end ? Date.parse(description.end.endedAt) : Date.now();
  return (until - Date.parse(description.startedAt)) / 1000;
}
