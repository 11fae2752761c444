import type { JobSnapshot } from '../../../core/job';
import type { Recording } from '../../../core/recording';
import type { RequestContext } from '../../../shell/panel';
import { BalanceReader, type LaunchBalance } from '../../timeline';
import { type SlowTable, slowTable } from '../slow-table';

const MIN_PAUSE_MS = 1000;
/** A reading is followed by a pause this many times as long, which leaves the cores to the job. */
const BACK_OFF = 20;

/** Answers the Job panel's requests for the table. While the job runs, most get the last reading. */
export function slowTableHandler(
  recording: Recording,
): (rows: number, context: RequestContext) => Promise<SlowTable> {
  const reader = new BalanceReader(recording);
  let last: { snapshot: JobSnapshot; launches: LaunchBalance[]; dueAt: number } | undefined;
  return async (rows, { signal, report }) => {
    const { snapshot } = recording;
    const began = performance.now();
    if (!last || (last.snapshot !== snapshot && (snapshot.phase !== 'running' || began >= last.dueAt))) {
      const launches = await reader.read({
        signal,
        report: (fraction) => report({ message: 'Measuring the waits…', fraction }),
      });
      const ended = performance.now();
      last = { snapshot, launches, dueAt: ended + Math.max(MIN_PAUSE_MS, BACK_OFF * (ended - began)) };
    }
    return slowTable(last.launches, rows);
  };
}
