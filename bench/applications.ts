// The real programs whose overhead is measured. Each runs on two ranks of Open MPI.
import { copyFile, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { compile, run } from './measure';

export interface Application {
  readonly title: string;
  readonly command: readonly string[];
  /** Times bare. */
  readonly target: number;
  /** Puts its input into a new folder. */
  readonly prepare?: (folder: string) => Promise<void>;
}

const MELT = '/usr/share/lammps/examples/melt/in.melt';
const MELT_STEPS = 21_000;
const HPCC_MEBIBYTES_PER_RANK = 64;
const PETSC_SOLVES = 800;
const GROMACS_STEPS = 1500;
const WATER_TOPOLOGY = [
  '#include "oplsaa.ff/forcefield.itp"',
  '#include "oplsaa.ff/spce.itp"',
  '[ system ]',
  'water',
  '[ molecules ]',
];
const WATER_SETTINGS = [
  'dt = 0.002',
  'coulombtype = PME',
  'tcoupl = v-rescale',
  'tc-grps = System',
  'tau-t = 0.1',
  'ref-t = 300',
  'ld-seed = 1',
];

const LAMMPS: Application = {
  title: 'LAMMPS',
  command: ['lmp', '-log', 'none', '-screen', 'none', '-in', 'in.melt'],
  target: 1.01,
  prepare: async (folder) => {
    const input = (await readFile(MELT, 'utf8')).replace(/^run\s+\d+/m, `run ${MELT_STEPS}`);
    await writeFile(path.join(folder, 'in.melt'), input);
  },
};

const HPCC: Application = {
  title: 'HPCC',
  command: ['hpcc'],
  target: 1.03,
  prepare: (folder) => writeFile(path.join(folder, 'hpccmemf.txt'), `Process=${HPCC_MEBIBYTES_PER_RANK}\n`),
};

async function petsc(scratch: string): Promise<Application> {
  const flags = (await run(['pkg-config', '--cflags', '--libs', 'petsc'], scratch)).trim().split(/\s+/);
  const program = await compile('mpicc.openmpi', 'petsc_solve', scratch, flags);
  return {
    title: 'PETSc',
    command: [program, '-solves', `${PETSC_SOLVES}`, '-ksp_type', 'cg', '-pc_type', 'jacobi'],
    target: 1.02,
  };
}

/** A box of some 1,700 molecules of water. GROMACS's own tuning is off, since it would make the runs differ. */
async function gromacs(scratch: string): Promise<Application> {
  await writeFile(path.join(scratch, 'topol.top'), `${WATER_TOPOLOGY.join('\n')}\n`);
  await writeFile(path.join(scratch, 'grompp.mdp'), `${WATER_SETTINGS.join('\n')}\n`);
  await run(
    ['gmx_mpi', 'solvate', '-cs', 'spc216', '-box', '3.72412', '-o', 'conf.gro', '-p', 'topol.top'],
    scratch,
  );
  await run(['gmx_mpi', 'grompp'], scratch);
  return {
    title: 'GROMACS',
    command: [
      'gmx_mpi',
      'mdrun',
      '-nsteps',
      `${GROMACS_STEPS}`,
      '-ntomp',
      '1',
      '-notunepme',
      '-dlb',
      'no',
      '-noconfout',
    ],
    target: 1.02,
    prepare: (folder) => copyFile(path.join(scratch, 'topol.tpr'), path.join(folder, 'topol.tpr')),
  };
}

export async function applications(scratch: string): Promise<Application[]> {
  return [LAMMPS, HPCC, await petsc(scratch), await gromacs(scratch)];
}
