import { readdir, readFile, readlink } from 'node:fs/promises';
import path from 'node:path';
import { readLaunchLine } from './launch-line';

const DAEMON = /^(hydra_pmi_proxy|orted|prted|orterun|prterun|mpirun|mpiexec)/;
/** The words that may stand between a launcher's options and RankScope's own file. */
const STARTS_RANKSCOPE = /^(node|nodejs|npx)$/;

/** A launcher that has started this process as a rank. */
export interface OuterLauncher {
  readonly name: 'mpirun' | 'srun';
  readonly rank: number;
  readonly size: number;
  /** Its line up to the word that starts RankScope, if the launcher runs on this machine and its line has that. */
  readonly words: readonly string[] | undefined;
  /** No script stands between the two, so rank 0 has got the same line as this one. */
  readonly startsEveryRank: boolean;
}

export async function findOuterLauncher(): Promise<OuterLauncher | undefined> {
  const task = await identifyTask();
  if (!task) return undefined;
  const words = await findLauncherWords();
  const isChild =
    task.name === 'srun'
      ? Number(process.env.SLURM_TASK_PID) === process.pid
      : DAEMON.test(path.basename((await commandLineOf(process.ppid))[0] ?? ''));
  return { ...task, words, startsEveryRank: words ? !words.includes(':') : isChild };
}

async function identifyTask(): Promise<Pick<OuterLauncher, 'name' | 'rank' | 'size'> | undefined> {
  const { env } = process;
  // srun may set PMI's variables too, and mpirun's ranks inherit Slurm's where srun has started its daemons.
  const [name, rank, size] =
    env.OMPI_COMM_WORLD_SIZE !== undefined
      ? (['mpirun', env.OMPI_COMM_WORLD_RANK, env.OMPI_COMM_WORLD_SIZE] as const)
      : env.MPI_LOCALNRANKS !== undefined
        ? (['mpirun', env.PMI_RANK ?? env.PMI_ID, env.PMI_SIZE ?? env.MPI_LOCALNRANKS] as const)
        : (['srun', env.SLURM_PROCID, env.SLURM_STEP_NUM_TASKS] as const);
  // A step of one task is the usual way to run any command on a compute node.
  if (name === 'srun' && (!(Number(size) > 1) || (await isInShellOrBatchScript()))) return undefined;
  return { name, rank: Number(rank ?? 0), size: Number(size) };
}

/**
 * The variables do not tell: the shell of `srun --pty` has all of a step's, and whatever is started or submitted
 * from there inherits them.
 */
async function isInShellOrBatchScript(): Promise<boolean> {
  const task = Number(process.env.SLURM_TASK_PID);
  if (task === process.pid) return false;
  const words = await commandLineOf(task);
  if (words.length === 0 || words.some((word) => word.endsWith('/slurm_script'))) return true;
  return /^\/dev\/(pts|tty)/.test(await readlink(`/proc/${task}/fd/0`).catch(() => ''));
}

/** srun is no ancestor of its tasks, so this looks among all processes for a line that ends as this one's. */
async function findLauncherWords(): Promise<string[] | undefined> {
  const own = process.argv.slice(2);
  for (const pid of (await readdir('/proc')).filter((name) => /^\d+$/.test(name))) {
    const line = await commandLineOf(Number(pid));
    if (line.slice(-own.length).join('\0') !== own.join('\0')) continue;
    const words = line.slice(0, -own.length - 1);
    if (STARTS_RANKSCOPE.test(path.basename(words.at(-1) ?? ''))) words.pop();
    if (words.length > 0 && readLaunchLine(words).launcher === words[0]) return words;
  }
  return undefined;
}

async function commandLineOf(pid: number): Promise<string[]> {
  return (await readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '')).split('\0').slice(0, -1);
}
