import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { hasCalled } from '../../core/calls';
import type { JobSnapshot } from '../../core/job';
import { messageOf } from '../../core/user-error';
import { openRecording } from '../../recording/recording';
import { composeCommand } from '../compose';
import type { Place } from '../environment';
import { isExecutable } from '../files';
import { startJob } from '../job';
import { familyOfLauncher, installedLaunchers, mpiNameOfLauncher } from '../launchers';
import { outputOf } from '../tool';
import type { DoctorResult, DoctorOutcome } from './result';

const RANKS = 2;
const TIME_LIMIT_SECONDS = 30;
// Under another MPI's launcher each rank starts Open MPI alone, and they would race to make its session directory.
const TRIAL_SOURCE = `#include <mpi.h>
#include <stdlib.h>
int main(int argc, char** argv) {
  char folder[] = "rank-XXXXXX";
  const char* own = mkdtemp(folder) ? realpath(folder, NULL) : NULL;
  if (own) setenv("TMPDIR", own, 1);
  MPI_Init(&argc, &argv);
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
`;
const COMPILER_PACKAGES = { openmpi: 'libopenmpi-dev', mpich: 'libmpich-dev' };

/** Builds a small program with each MPI on PATH, runs it under the probe and reads the recording. */
export async function examineMpis(place: Place): Promise<DoctorResult[]> {
  const launchers = await installedLaunchers(place);
  if (launchers.length === 0) {
    const remedy =
      "For MPI jobs, load your MPI's module or install one (Debian and Ubuntu: openmpi-bin or mpich).";
    return [{ name: 'MPI', status: 'warning', detail: 'No launcher is on PATH.', remedy }];
  }
  const results: DoctorResult[] = [];
  for (const launcher of launchers) {
    const verdict = await inScratchFolder((cwd) => tryMpi(launcher, { ...place, cwd })).catch(
      (error: unknown): DoctorOutcome => ({ status: 'error', detail: messageOf(error) }),
    );
    results.push({
      name: await mpiNameOfLauncher(launcher, place),
      ...verdict,
      detail: `${launcher}: ${verdict.detail}`,
    });
  }
  return results;
}

async function inScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(path.join(tmpdir(), 'rankscope-doctor-'));
  return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
}

async function tryMpi(launcher: string, { cwd, environment }: Place): Promise<DoctorOutcome> {
  const compiler = launcher.replace(/mpi(run|exec)(?=[^/]*$)/, 'mpicc');
  await writeFile(path.join(cwd, 'trial.c'), TRIAL_SOURCE);
  // A conda MPI names a compiler that need not be installed with it.
  const building = { cwd, environment: { OMPI_CC: 'cc', MPICH_CC: 'cc', ...environment } };
  const isBuilt = (await outputOf(compiler, ['-g', 'trial.c', '-o', 'trial'], building)) !== undefined;
  // Intel's run-time package has no compiler, but it has its benchmarks.
  const benchmarks = path.join(path.dirname(launcher), 'IMB-MPI1');
  if (!isBuilt && !(await isExecutable(benchmarks))) {
    const headers = COMPILER_PACKAGES[(await familyOfLauncher(launcher)) ?? 'openmpi'];
    return {
      status: 'warning',
      detail: `not tried, since ${compiler} is missing or cannot build a program.`,
      remedy: `Programs built elsewhere may run. For the trial, install ${headers} and gcc (Debian and Ubuntu).`,
    };
  }

  const trial = isBuilt ? { program: 'trial' } : { program: benchmarks, args: ['-iter', '1', 'Barrier'] };
  const command = await composeCommand({ ...trial, ranks: RANKS, launcher }, { cwd });
  const job = await startJob({
    command,
    cwd,
    capture: 'sampled',
    directory: path.join(cwd, 'recording'),
    timeoutSeconds: TIME_LIMIT_SECONDS,
    streams: { terminal: { columns: 200, rows: 50 } },
  });
  let output = '';
  job.terminal?.onOutput((text) => (output += text));
  const { reason, exitCode } = await job.ended;
  if (reason === 'exited' && exitCode === 0)
    return checkRecording((await openRecording(job.directory)).snapshot);
  const outcome =
    reason === 'timeout' ? `did not end within ${TIME_LIMIT_SECONDS} s` : `exited with code ${exitCode}`;
  return {
    status: 'error',
    detail: `a job of ${RANKS} ranks ${outcome}. ${output.replace(/[\s-]{2,}/g, ' ').slice(0, 400)}`.trim(),
    remedy: 'If a small program fails without RankScope too, repair or reinstall this MPI.',
  };
}

function checkRecording({ processes }: JobSnapshot): DoctorOutcome {
  const [failure] = processes.flatMap(({ probeFailures }) => probeFailures);
  if (failure) return { status: 'error', detail: failure };
  const observed = processes.filter((rank) => hasCalled(rank, 'collective'));
  const mpi = observed[0]?.mpi;
  if (!mpi || observed.length < RANKS) {
    return {
      status: 'error',
      detail: `a job ran, but ${observed.length} of its ${RANKS} ranks were observed.`,
      remedy: 'Check that this MPI links dynamically, and starts its ranks on this machine.',
    };
  }
  if (mpi.worldSize !== RANKS) {
    return {
      status: 'error',
      detail: `it starts programs built with ${mpi.library} as separate jobs of one rank.`,
      remedy: 'Make mpicc and mpirun come from the same MPI (Debian and Ubuntu: update-alternatives).',
    };
  }
  return { status: 'ok', detail: `${mpi.library} ran ${RANKS} ranks, and both were observed.` };
}
