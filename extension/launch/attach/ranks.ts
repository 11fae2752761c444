import { groupBy } from '../../core/collections';
import { baseName } from '../../core/wording';
import type { ListedProcess, ProcessList } from './process-list';

// Tells which of a node's processes are ranks, and of which launch, from what launchers put in their environment
// and on the command lines of their daemons.

const LAUNCHER = /^(mpirun|mpiexec|orterun|prterun|prte|srun)(\..+)?$/;
const DAEMON = /^(orted|prted|hydra_pmi_proxy)$/;
/** A daemon is told where its launcher listens, which names the launch on every node. */
const LAUNCHER_ADDRESS = /(?:_hnp_uri|--control-port|--upstream-port) ['"]?([^\s'"@]+)/;
const REMOTE_SHELL = /^(ssh|rsh|oarsh)$/;
const SSH_OPTION_WITH_VALUE = /^-\w*[BbcDEeFIiJLlmOopQRSWw]$/;
/** A rank may inherit those further down from whatever started its launcher. */
const RANK_VARIABLES = [
  ['OMPI_COMM_WORLD_RANK', 'OMPI_COMM_WORLD_SIZE'],
  ['PMI_RANK', 'PMI_SIZE'],
  ['PMI_ID', 'PMI_SIZE'],
  ['SLURM_PROCID', 'SLURM_STEP_NUM_TASKS'],
] as const;

export interface FoundRank {
  readonly host: string;
  readonly process: ListedProcess;
  readonly rank: number;
  /** Zero if the launcher does not say. */
  readonly size: number;
  /** Names of its launcher. Ranks of one launcher have at least one in common with it. */
  readonly launcherKeys: readonly string[];
  /** Tells it from the worlds that its own has spawned. */
  readonly world: string;
}

function nameOf({ command: [word = ''] }: ListedProcess): string {
  return baseName(word);
}

export function isLauncher(process: ListedProcess): boolean {
  return LAUNCHER.test(nameOf(process));
}

export function isSrun(process: ListedProcess): boolean {
  return nameOf(process) === 'srun';
}

function startsRanks(process: ListedProcess): boolean {
  return isLauncher(process) || DAEMON.test(nameOf(process));
}

function addressIn({ command }: ListedProcess): string | undefined {
  return LAUNCHER_ADDRESS.exec(command.join(' '))?.[1];
}

/** Intel's Hydra has no address on its daemon's command line. It names the launch in each rank's environment. */
function intelLaunchOf({ variables, parent }: ListedProcess, list: ProcessList): string | undefined {
  const daemon = list.get(parent);
  const isIntel = daemon && nameOf(daemon) === 'hydra_pmi_proxy' && addressIn(daemon) === undefined;
  return isIntel ? variables.I_MPI_HYDRA_UUID : undefined;
}

export function keyOfStep(step: string): string {
  return `step ${step}`;
}

export function keyOfPid(host: string, pid: number): string {
  return `pid ${pid} on ${host}`;
}

/** Those of an mpirun or mpiexec. An srun has to be asked for. */
export function keysOfLauncher(launcher: ListedProcess, list: ProcessList): string[] {
  const addresses = list
    .descendantsOf(launcher)
    .flatMap((process) => addressIn(process) ?? intelLaunchOf(process, list) ?? []);
  return [keyOfPid(list.host, launcher.pid), ...new Set(addresses)];
}

/** The nodes on which the launcher or its daemons on this node have started further daemons. */
export function nodesStartedFrom(list: ProcessList, launcherKeys: ReadonlySet<string>): string[] {
  return list.processes
    .filter((process) => REMOTE_SHELL.test(nameOf(process)) && launcherKeys.has(addressIn(process) ?? ''))
    .flatMap(
      ({ command }) =>
        command.find(
          (word, at) => at > 0 && !word.startsWith('-') && !SSH_OPTION_WITH_VALUE.test(command[at - 1] ?? ''),
        ) ?? [],
    );
}

export function findRanks(list: ProcessList): FoundRank[] {
  const candidates = list.processes.flatMap((process) => describe(process, list) ?? []);
  const alike = groupBy(candidates, ({ launcherKeys, world, rank }) => `${launcherKeys[0]} ${world} ${rank}`);
  return [...alike.values()].map((same) => chooseAmong(same, list));
}

/**
 * A wrapper script and the rank's own children have its variables too. The rank is the outermost that has loaded
 * MPI or, where MPI is linked statically, the first that starts no other.
 */
function chooseAmong(same: readonly [FoundRank, ...FoundRank[]], list: ProcessList): FoundRank {
  const depthOf = ({ process }: FoundRank): number => list.ancestorsOf(process).length;
  const inOrder = same.toSorted((a, b) => depthOf(a) - depthOf(b));
  const isLeaf = ({ process }: FoundRank): boolean =>
    !same.some((other) => other.process.parent === process.pid);
  return inOrder.find(({ process }) => process.hasMpi) ?? inOrder.find(isLeaf) ?? same[0];
}

function describe(process: ListedProcess, list: ProcessList): FoundRank | undefined {
  const { variables } = process;
  const names = RANK_VARIABLES.find(([name]) => /^\d+$/.test(variables[name] ?? ''));
  if (!names || startsRanks(process)) return undefined;
  const [rankName, sizeName] = names;
  const starter = list
    .ancestorsOf(process)
    .find((ancestor) => startsRanks(ancestor) || ancestor.variables[rankName] !== variables[rankName]);
  const { SLURM_JOB_ID: job, SLURM_STEP_ID: step, PMIX_NAMESPACE: namespace = '' } = variables;
  const found = {
    host: list.host,
    process,
    rank: Number(variables[rankName]),
    size: Number(variables[sizeName]) || 0,
  };
  if (!starter || !startsRanks(starter)) {
    if (job && step) return { ...found, launcherKeys: [keyOfStep(`${job}.${step}`)], world: '' };
    // Slurm gives a batch script the number 0.
    if (rankName === 'SLURM_PROCID') return undefined;
    return { ...found, launcherKeys: [keyOfPid(list.host, starter?.pid ?? 0)], world: namespace };
  }
  // A launcher's helpers, such as ssh, inherit Slurm's variables.
  if (rankName === 'SLURM_PROCID') return undefined;
  // Where a batch system starts the daemons, only these tell the address of an Open MPI launcher.
  const told = variables.OMPI_MCA_orte_hnp_uri ?? /^(.+)@/.exec(namespace)?.[1];
  const address = addressIn(starter) ?? intelLaunchOf({ ...process, parent: starter.pid }, list);
  const keys = [address ?? keyOfPid(list.host, starter.pid), ...(told ? [told] : [])];
  const group = /--pgid (\d+)/.exec(starter.command.join(' '))?.[1] ?? variables.HYDRA_BSTRAP_PGID;
  return { ...found, launcherKeys: keys, world: group ?? namespace };
}
