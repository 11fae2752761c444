import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { say } from '../../../cli/output';
import { withProgress } from '../../../cli/progress';
import type { Verdict } from '../../../core/checks/verdict';
import type { JobSnapshot } from '../../../core/job';
import { messageOf } from '../../../core/user-error';
import { quote } from '../../../launch/shell-line';
import type { LiveReader } from './live-reader';
import { checkAndSuppress, summarise } from './summary';

/** The checks get this long even when the time limit has run out, or the job was told to stop. */
const MIN_SECONDS = 10;
/** After an interruption, the time left for the quick checks and the summary. */
const GRACE_MS = 5000;
const STOPPING = ['SIGINT', 'SIGTERM'] as const;

interface FinalChecks {
  /** Undefined if nothing could be checked. */
  readonly checked: { readonly job: JobSnapshot; readonly verdict: Verdict } | undefined;
  /** The caller has to exit, since work may be left running. */
  readonly interrupted: boolean;
}

/** Checks the ended job and prints the summary. A signal or the end of `secondsLeft` interrupts that. */
export async function printFinalChecks(
  reader: LiveReader,
  directory: string,
  secondsLeft: number,
): Promise<FinalChecks> {
  const stop = new AbortController();
  const { signal } = stop;
  const interrupt = (): void => stop.abort('The checks were interrupted.');
  // Only once, so that a second Ctrl+C ends this process whatever it does.
  for (const name of STOPPING) process.once(name, interrupt);
  const timer = Number.isFinite(secondsLeft)
    ? setTimeout(() => stop.abort('The checks ran out of time.'), 1000 * Math.max(secondsLeft, MIN_SECONDS))
    : undefined;

  const givenUp = once(signal, 'abort').then(() =>
    delay(GRACE_MS, [`Nothing was checked. To check it all: rankscope report ${quote(directory)}`]),
  );
  let checked: FinalChecks['checked'];
  const lines = await withProgress((onProgress) => {
    const summary = reader
      .current()
      .then(async (recording) => {
        const verdict = await checkAndSuppress(recording, () => reader.check({ signal, onProgress }));
        checked = { job: recording.snapshot, verdict };
        return summarise(recording, verdict);
      })
      .catch((error: unknown) => [`The job's recording cannot be summarised. ${messageOf(error)}`]);
    return Promise.race([summary, givenUp]);
  });
  clearTimeout(timer);
  if (signal.aborted) say(String(signal.reason));
  lines.forEach(say);
  for (const name of STOPPING) process.off(name, interrupt);
  return { checked, interrupted: signal.aborted };
}
