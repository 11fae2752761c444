import type { Check } from '../../core/checks/check';
import { inLaunchOf } from '../../core/checks/per-launch';
import { groupBy } from '../../core/collections';
import type { Finding } from '../../core/finding';
import type { JobSnapshot, Process } from '../../core/job';

const LAUNCHERS = {
  openmpi: "Open MPI's mpirun",
  pmi: "MPICH's mpiexec or another PMI launcher",
  slurm: 'srun',
};
const DEBIAN_LAUNCHERS = Object.entries({ 'Open MPI ': 'mpirun.openmpi', 'MPICH ': 'mpirun.mpich' });

export const checkLauncher: Check = (recording) => () =>
  Promise.resolve({ findings: findMismatches(recording.snapshot), unchecked: [] });

/**
 * After a mismatch each process is a world of its own, so processes are grouped by the launcher's id for the
 * launch.
 */
function findMismatches({ processes }: JobSnapshot): Finding[] {
  const launches = [
    ...groupBy(
      processes.filter(({ mpi }) => mpi),
      ({ mpi }) => mpi?.launchId,
    ).values(),
  ];
  return launches.flatMap((launch) =>
    findMismatch(launch).flatMap((finding) =>
      launches.length > 1 ? launch.map((member) => inLaunchOf(member, finding)) : finding,
    ),
  );
}

function findMismatch(processes: readonly Process[]): Finding[] {
  const alone = processes.filter(({ mpi }) => mpi?.worldSize === 1 && (mpi.launcher?.size ?? 1) > 1);
  const mpi = alone[0]?.mpi;
  // A single one-rank world may be a serial tool that a real rank started. After a mismatch every process is
  // one.
  if (!mpi?.launcher || alone.length < 2 || processes.some((other) => (other.mpi?.worldSize ?? 1) > 1))
    return [];
  const { family, size } = mpi.launcher;
  const debian = DEBIAN_LAUNCHERS.find(([name]) => mpi.library.startsWith(name))?.[1];
  const remedy =
    family === 'slurm'
      ? 'Give srun the --mpi type that this MPI was built for ("srun --mpi=list" shows them).'
      : `Start it with the launcher of ${mpi.library}${debian ? ` (${debian} on Debian and Ubuntu)` : ''}.`;
  const message =
    `The program uses ${mpi.library} but was started by ${LAUNCHERS[family]}, so it ran as ${size} ` +
    `separate jobs of one rank each. ${remedy}`;
  return [{ kind: 'launcher-mismatch', severity: 'error', ranks: [0], message, locations: [] }];
}
