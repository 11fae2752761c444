import { createAnalyser } from '../analysis/analyser';
import type { CheckResult } from '../analysis/check';
import type { Finding } from '../model/finding';
import type { JobSnapshot } from '../model/job';
import type { Recording } from '../model/recording';
import { NO_TOTALS, addTotals } from '../model/totals';
import { countOf } from '../model/wording';

/** What `run` says when its job has ended. */
export async function summarise(recording: Recording): Promise<string[]> {
  const result = await createAnalyser(recording)();
  const job = recording.snapshot;
  const { calls } = job.processes.flatMap(({ sites }) => sites).reduce(addTotals, NO_TOTALS);
  const recorded = `Recorded ${countOf(calls, 'call')} of ${countOf(job.processes.length, 'rank')}`;
  return [...job.gaps, ...describeFindings(job, result), `${recorded} in ${recording.directory}`];
}

export function describeFindings(job: JobSnapshot, { findings }: CheckResult): string[] {
  if (findings.length > 0) return findings.map(describeFinding);
  return job.complete ? [] : ['No findings in what was recorded.'];
}

/** In the form of a compiler's message, which terminals and editors turn into a link. */
function describeFinding({ severity, kind, message, locations }: Finding): string {
  const [place] = locations;
  return `${place ? `${place.file}:${place.line}: ` : ''}${severity}: ${message} [${kind}]`;
}
