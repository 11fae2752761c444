import type { Environment } from '../environment';

/** Words that are safe unquoted on a daemon's command line, whether or not a shell parses it. */
const PLAIN_WORD = /^[\p{L}\p{N}_./:=,+@-]+$/u;
const OPEN_MPI_5_FORWARDS = 'OMPI_*,OPAL_*';

/**
 * Makes each launcher take the probe to other nodes; Hydra does by itself. `loading` holds the variables that
 * load the probe, without the user's entries.
 */
export function withForwarding(job: Environment, loading: Readonly<Record<string, string>>): Environment {
  const settings = Object.keys(job).filter((name) => name.startsWith('RANKSCOPE_'));
  return {
    ...job,
    ...forOpenMpi(job, settings, loading),
    ...forSlurm(job, [...settings, ...Object.keys(loading)]),
  };
}

/**
 * Open MPI sends OMPI_* over its own connections, but puts OMPI_MCA_* on ssh's command line. Its list of
 * variables to forward cannot be used, since that makes the user's own -x an error.
 */
function forOpenMpi(
  job: Environment,
  settings: readonly string[],
  loading: Readonly<Record<string, string>>,
): Environment {
  // Under Slurm the daemons inherit the whole environment, with the user's own entries.
  const inherited = (name: string): string => (job.SLURM_JOB_ID === undefined ? '' : (job[name] ?? ''));
  const assignments = Object.entries(loading).map(
    ([name, own]) => `${name}=${PLAIN_WORD.test(inherited(name)) ? inherited(name) : own}`,
  );
  return {
    ...Object.fromEntries(settings.map((name) => [`OMPI_${name}`, job[name]])),
    OMPI_MCA_orte_launch_agent: [
      '/usr/bin/env',
      ...assignments,
      job.OMPI_MCA_orte_launch_agent ?? 'orted',
    ].join(' '),
    // Open MPI 5 must not inherit that agent: a daemon that starts another cuts it off at the first "=".
    PRTE_MCA_prte_launch_agent: job.PRTE_MCA_prte_launch_agent ?? 'prted',
    PMIX_MCA_pmdl_ompi_include_envars: [
      job.PMIX_MCA_pmdl_ompi_include_envars ?? OPEN_MPI_5_FORWARDS,
      ...Object.keys(loading),
    ].join(','),
  };
}

/** srun forwards everything, unless the batch job was submitted with --export. */
function forSlurm({ SLURM_EXPORT_ENV: exported }: Environment, names: readonly string[]): Environment {
  if (exported === undefined || /^ALL(,|$)/i.test(exported)) return {};
  return { SLURM_EXPORT_ENV: [...(/^(NONE|NIL)$/i.test(exported) ? [] : [exported]), ...names].join(',') };
}
