import { type Entry, MAX_RANKS_LISTED } from '../../../cli/output';
import { describeEvictions } from '../../../core/budget';
import type { Analyser } from '../../../core/checks/analyser';
import { describeOmissions } from '../../../core/checks/omission';
import type { Verdict } from '../../../core/checks/verdict';
import { detailsOf, type Finding } from '../../../core/finding';
import type { JobSnapshot } from '../../../core/job';
import { describeFailure } from '../../../core/job-end';
import { countRanks, describeLaunches } from '../../../core/launches';
import { describeOutages } from '../../../core/node-gaps';
import type { Recording } from '../../../core/recording';
import { describeCutPaths } from '../../../core/sites';
import { NO_TOTALS, addTotals } from '../../../core/totals';
import { countOf } from '../../../core/wording';
import { quote } from '../../../launch/shell-line';
import { suppress } from '../../findings/io';

export async function checkAndSuppress(recording: Recording, analyse: Analyser): Promise<Verdict> {
  return suppress(await analyse(), [recording.snapshot.description.cwd, process.cwd()]);
}

/** What `run` says when its job has ended. */
export function summarise(recording: Recording, result: Verdict): Entry[] {
  const job = recording.snapshot;
  const { calls } = job.processes.flatMap(({ sites }) => sites).reduce(addTotals, NO_TOTALS);
  const recorded = `Recorded ${countOf(calls, 'call')} of ${countRanks(job.processes)}`;
  return [
    ...job.gaps,
    ...describeOutages(job.cluster),
    ...describeEvictions(job),
    ...describeCutPaths(job),
    ...result.unchecked.slice(0, result.unfinished.length),
    ...launchesIn(job, result),
    ...describeFindings(job, result),
    ...describeOmissions(result.omissions),
    `${recorded} in ${recording.directory}`,
    `For more: rankscope report ${quote(recording.directory)}`,
  ];
}

/** Describes each launch that a finding refers to by number. */
function launchesIn({ processes }: JobSnapshot, { findings }: Verdict): string[] {
  const named = new Set(findings.flatMap(({ worlds = [] }) => worlds));
  const lines = [...describeLaunches(processes)].filter(([world]) => named.has(world));
  return lines.slice(0, MAX_RANKS_LISTED).map(([, line]) => line);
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
export function describeFinding(finding: Finding): Entry {
  const { severity, kind, message, locations } = finding;
  const [place] = locations;
  const heading = `${place ? `${place.file}:${place.line}: ` : ''}${severity}: ${message} [${kind}]`;
  return [heading, ...detailsOf(finding)];
}
