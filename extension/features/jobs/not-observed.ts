import type { CallSite } from '../../core/call-site';
import type { Check } from '../../core/checks/check';
import { inLaunchOf } from '../../core/checks/per-launch';
import { groupBy } from '../../core/collections';
import type { Finding } from '../../core/finding';
import type { JobSnapshot } from '../../core/job';
import { type Launch, launchesOf } from '../../core/launches';
import { nameRanks } from '../../core/rank-set';
import { baseName } from '../../core/wording';

const USUAL_CAUSES =
  'The usual causes are a statically linked MPI, a wrapper or container that clears LD_PRELOAD, ranks on ' +
  'nodes that cannot reach this one, and an OpenCL driver that is linked without a loader. "rankscope doctor" tests this machine.';
const OPENSHMEM =
  "This job uses OpenSHMEM, which is not observed. The calls that are listed are that library's own, " +
  'the ranks are not known, and nothing was checked.';

export const checkObserved: Check = (recording) => () =>
  Promise.resolve({ findings: findUnobserved(recording.snapshot), unchecked: [] });

function findUnobserved(job: JobSnapshot): Finding[] {
  if (job.description.attached) return [];
  const failures = [...launchesOf(job.processes).values()].flatMap(findFailures);
  if (failures.length > 0) return failures;
  const startedByShmem = job.processes.some(
    ({ mpi, sites }) => !mpi && sites.some(({ site }) => isFromOpenShmem(site)),
  );
  if (startedByShmem) return [notObserved(OPENSHMEM, [])];
  if (job.phase === 'running' || job.processes.some(({ sites }) => sites.length > 0)) return [];
  const { hints } = job.description;
  const causes = hints.length > 0 ? hints.join(' ') : USUAL_CAUSES;
  return [notObserved(`No MPI or OpenCL call was observed, so nothing was checked. ${causes}`, [])];
}

function findFailures(launch: Launch): Finding[] {
  const failures = launch.flatMap(({ probeFailures, rank }) =>
    probeFailures.map((failure) => ({ failure, rank })),
  );
  return [...groupBy(failures, ({ failure }) => failure)].map(([failure, alike]) => {
    const ranks = alike.map(({ rank }) => rank);
    return inLaunchOf(launch[0], notObserved(`On ${nameRanks(ranks)}: ${failure}`, ranks));
  });
}

function isFromOpenShmem({ frames }: CallSite): boolean {
  return frames.some(({ module }) => baseName(module).startsWith('liboshmem.'));
}

function notObserved(message: string, ranks: readonly number[]): Finding {
  return { kind: 'not-observed', severity: 'warning', ranks: [...new Set(ranks)], message, locations: [] };
}
