import { type Analyser, createAnalyser } from '../analysis/analyser';
import { quote } from '../job/shell-line';
import { describeEvictions } from '../model/budget';
import type { Finding } from '../model/finding';
import type { JobSnapshot } from '../model/job';
import { describeFailure } from '../model/job-end';
import { countRanks, describeLaunches } from '../model/launches';
import { describeOutages } from '../model/nodes';
import type { Recording } from '../model/recording';
import { NO_TOTALS, addTotals } from '../model/totals';
import { countOf } from '../model/wording';
import { suppress, type Verdict } from '../recording/suppressions';
import { type Entry, MOST_RANKS_LISTED } from './output';

export async function judge(recording: Recording, analyse = createAnalyser(recording)): Promise<Verdict> {
  return suppress(await analyse(), [recording.snapshot.description.cwd, process.cwd()]);
}

/** What `run` says when its job has ended. */
export async function summarise(recording: Recording, analyse: Analyser): Promise<Entry[]> {
  const result = await judge(recording, analyse);
  const job = recording.snapshot;
  const { calls } = job.processes.flatMap(({ sites }) => sites).reduce(addTotals, NO_TOTALS);
  const recorded = `Recorded ${countOf(calls, 'call')} of ${countRanks(job.processes)}`;
  return [
    ...job.gaps,
    ...describeOutages(job.cluster),
    ...describeEvictions(job),
    ...result.unchecked.slice(0, result.unfinished.length),
    ...launchesIn(job, result),
    ...describeFindings(job, result),
    `${recorded} in ${recording.directory}`,
    `${result.unchecked.length > 0 ? 'Not everything could be checked. ' : ''}For more: rankscope report ${quote(recording.directory)}`,
  ];
}

/** What the numbers of the launches with a finding stand for. */
function launchesIn({ processes }: JobSnapshot, { findings }: Verdict): string[] {
  const named = new Set(findings.flatMap(({ worlds = [] }) => worlds));
  const lines = [...describeLaunches(processes)].filter(([world]) => named.has(world));
  return lines.slice(0, MOST_RANKS_LISTED).map(([, line]) => line);
}

export function describeFindings(job: JobSnapshot, verdict: Verdict): Entry[] {
  const { findings, suppressed, suppressionsFile, suppressionFaults } = verdict;
  const lines = findings.map(describeFinding);
  if (suppressed.length > 0)
    lines.push(`${countOf(suppressed.length, 'finding')} suppressed by ${suppressionsFile ?? ''}.`);
  const failure = findings.every(({ severity }) => severity === 'info') ? describeFailure(job) : undefined;
  if (failure) return [...lines, ...suppressionFaults, failure];
  if (lines.length === 0 && verdict.unfinished.length > 0) lines.push('No findings in what was checked.');
  if (lines.length === 0 && !job.complete) lines.push('No findings in what was recorded.');
  return [...lines, ...suppressionFaults];
}

/** In the form of a compiler's message, which terminals and editors turn into a link. */
function describeFinding({ severity, kind, message, locations, details = [] }: Finding): Entry {
  const [place] = locations;
  const heading = `${place ? `${place.file}:${place.line}: ` : ''}${severity}: ${message} [${kind}]`;
  return [heading, ...details];
}
