import { spawn } from 'node:child_process';
import type { Place } from '../environment';
import { outputOf } from '../tool';
import type { NodeRoute } from './node-route';

export interface SlurmStep {
  /** `17.0`: the job, then the step. */
  readonly id: string;
  /** `node[01-04]`. */
  readonly nodeList: string;
  readonly tasks: number;
}

/** The job's variables would make srun start as many tasks again, and wait for their processors. */
function withoutAllocation({ cwd, environment }: Place): Place {
  const kept = Object.entries(environment).filter(
    ([name]) => /^SLURM_(CONF|CLUSTERS)/.test(name) || !/^(SLURM|SRUN|PMIX?|OMPI)_/.test(name),
  );
  return { cwd, environment: Object.fromEntries(kept) };
}

/** The steps that sruns on this host have started, by the pid of each. */
export async function stepsBySrun(host: string, place: Place): Promise<Map<number, SlurmStep>> {
  const lines = (await outputOf('scontrol', ['--oneliner', 'show', 'step'], withoutAllocation(place))) ?? '';
  const short = (name = ''): string | undefined => name.split('.')[0];
  const steps = new Map<number, SlurmStep>();
  for (const line of lines.split('\n')) {
    const field = (name: string): string => new RegExp(`(?:^| )${name}=(\\S+)`).exec(line)?.[1] ?? '';
    const [srunHost, pid] = field('SrunHost:Pid').split(':');
    if (short(srunHost) !== short(host)) continue;
    steps.set(Number(pid), {
      id: field('StepId'),
      nodeList: field('NodeList'),
      tasks: Number(field('Tasks')),
    });
  }
  return steps;
}

/** Each runs its program as a further step of the job, on processors that the job already has. */
export async function routesThroughSrun(
  job: string,
  nodeList: string,
  jobsPlace: Place,
): Promise<NodeRoute[]> {
  const place = withoutAllocation(jobsPlace);
  const names = (await outputOf('scontrol', ['show', 'hostnames', nodeList], place)) ?? '';
  const options = [
    '--overlap',
    `--jobid=${job}`,
    '--nodes=1',
    '--ntasks=1',
    '--mpi=none',
    '--job-name=rankscope',
    '--chdir=/',
  ];
  return names
    .split('\n')
    .filter(Boolean)
    .map((name) => ({
      name,
      isHere: false,
      start: (command) =>
        spawn('srun', [...options, `--nodelist=${name}`, ...command], {
          env: place.environment,
          detached: true,
        }),
    }));
}
