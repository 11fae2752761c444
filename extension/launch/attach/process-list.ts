import * as v from 'valibot';
import { groupBy } from '../../core/collections';
import { askStackReader, type NodeRoute } from './node-route';

const VARIABLES = [
  'HYDRA_BSTRAP_PGID',
  'I_MPI_HYDRA_UUID',
  'OMPI_COMM_WORLD_RANK',
  'OMPI_COMM_WORLD_SIZE',
  'OMPI_MCA_orte_hnp_uri',
  'PMIX_NAMESPACE',
  'PMI_RANK',
  'PMI_ID',
  'PMI_SIZE',
  'SLURM_PROCID',
  'SLURM_JOB_ID',
  'SLURM_JOB_NODELIST',
  'SLURM_STEP_ID',
  'SLURM_STEP_NODELIST',
  'SLURM_STEP_NUM_TASKS',
] as const;

/** What native/stacks/process_list.cpp writes. Of another user's process, only the command can be read. */
const PROCESS = v.object({
  pid: v.number(),
  parent: v.number(),
  /** Tells it from a later process with its pid. */
  startTicks: v.number(),
  owner: v.number(),
  command: v.array(v.string()),
  executable: v.string(),
  cwd: v.string(),
  variables: v.record(v.picklist(VARIABLES), v.string()),
  hasMpi: v.boolean(),
});
const LIST = v.pipe(v.string(), v.parseJson(), v.object({ host: v.string(), processes: v.array(PROCESS) }));

export type ListedProcess = v.InferOutput<typeof PROCESS>;

/** The processes of one node at one moment. */
export class ProcessList {
  private readonly byPid: ReadonlyMap<number, ListedProcess>;
  private readonly byParent: ReadonlyMap<number, readonly ListedProcess[]>;

  constructor(
    readonly host: string,
    readonly processes: readonly ListedProcess[],
  ) {
    this.byPid = new Map(processes.map((process) => [process.pid, process]));
    this.byParent = groupBy(processes, ({ parent }) => parent);
  }

  static async read(route: NodeRoute, signal?: AbortSignal): Promise<ProcessList> {
    const [line] = await askStackReader(route, ['list', ...VARIABLES], signal);
    const { host, processes } = v.parse(LIST, line);
    return new ProcessList(host, processes);
  }

  get(pid: number): ListedProcess | undefined {
    return this.byPid.get(pid);
  }

  /** Nearest first. The list is not read at once, so a reused pid could close a circle. */
  ancestorsOf({ parent }: ListedProcess): ListedProcess[] {
    const found = new Set<ListedProcess>();
    for (let next = this.get(parent); next && !found.has(next); next = this.get(next.parent)) found.add(next);
    return [...found];
  }

  /** Nearest first. */
  descendantsOf(process: ListedProcess): ListedProcess[] {
    const found = new Set([process]);
    for (const { pid } of found) for (const child of this.byParent.get(pid) ?? []) found.add(child);
    return [...found].slice(1);
  }
}
