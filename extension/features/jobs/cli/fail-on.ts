import { Option } from 'commander';
import { say } from '../../../cli/output';
import type { Verdict } from '../../../core/checks/verdict';
import type { Severity } from '../../../core/finding';
import type { JobSnapshot } from '../../../core/job';
import { killOf, nameKill, wasCutShort } from '../../../core/job-end';
import { launchesOf, nameLaunches } from '../../../core/launches';

const EXIT_FAILED = 1;
export const EXIT_UNDECIDED = 2;

export type FailOn = 'error' | 'warning';
const FAILING: Record<FailOn, readonly Severity[]> = { error: ['error'], warning: ['error', 'warning'] };

export function failOnOption(): Option {
  return new Option(
    '--fail-on <severity>',
    'exit 1 if there is a finding this severe; a job that timed out or was not checked never passes',
  ).choices(Object.keys(FAILING));
}

/** The exit code that `--fail-on` asks for. Where no finding is the reason, this says what is. */
export function applyFailOn(failOn: FailOn, job: JobSnapshot, { findings, unfinished }: Verdict): number {
  if (findings.some(({ severity }) => FAILING[failOn].includes(severity))) return EXIT_FAILED;
  const earlyEnd = describeEarlyEnd(job);
  if (earlyEnd) {
    say(`"--fail-on" cannot pass, since ${earlyEnd}.`);
    return EXIT_FAILED;
  }
  if (job.description.attached) {
    say('"--fail-on" cannot pass, since the job was started without RankScope and nothing was checked.');
    return EXIT_UNDECIDED;
  }
  if (unfinished.length === 0) return 0;
  say(`"--fail-on" cannot pass, since not every check ran: ${unfinished.join(', ')}.`);
  return EXIT_UNDECIDED;
}

/** A hang that no check can prove leaves no other trace than the way in which it was ended. */
function describeEarlyEnd({ description, phase, processes }: JobSnapshot): string | undefined {
  const { end } = description;
  if (end?.reason === 'timeout') return 'the job did not end within its time limit';
  const kill = killOf(description, processes);
  if (kill) return `the job was ${nameKill(kill)}`;
  if (end?.reason === 'stopped') return 'the job was stopped before its end';
  if (phase === 'abandoned') return 'the end of the job was not recorded';
  if (!end || end.exitCode === 0) return undefined;
  // As by `timeout`, or by a test runner's own time limit.
  const killed = [...launchesOf(processes).values()].filter(
    (launch) => launch.some(wasCutShort) && launch.every(({ crash, exitCode }) => !crash && !exitCode),
  );
  return killed.length > 0
    ? `${nameLaunches(killed.flat()) || 'the job'} did not reach MPI_Finalize`
    : undefined;
}
