import pLimit from 'p-limit';
import { groupBy } from '../../core/collections';
import { nameRanks } from '../../core/rank-set';
import { messageOf, UserError } from '../../core/user-error';
import { baseName } from '../../core/wording';
import { placeOfProcess, routeThroughLauncher } from './launcher-route';
import { isOwn, type LocalJob, localJobOf } from './local-jobs';
import { HERE, type NodeRoute, NODES_AT_ONCE } from './node-route';
import { type ListedProcess, ProcessList } from './process-list';
import { findRanks, type FoundRank, isLauncher, nodesStartedFrom } from './ranks';
import { routesThroughSrun } from './slurm';

/** A running job that RankScope did not start. */
export interface FoundJob {
  readonly host: string;
  /** Its launcher, or one of its ranks if the launcher runs elsewhere. It is on `host`. */
  readonly process: ListedProcess;
  readonly name: string;
  /** In ascending order. */
  readonly ranks: readonly FoundRank[];
  /** By the host of a rank. */
  readonly routes: ReadonlyMap<string, NodeRoute>;
  /** Which ranks are missing and why, in sentences. */
  readonly problems: readonly string[];
}

/** `pid` is a launcher, a rank, or a script that has started one job. It only reads; nothing is traced yet. */
export async function findJob(pid: number, signal?: AbortSignal): Promise<FoundJob> {
  const here = await ProcessList.read(HERE, signal);
  const job = await localJobOf(pid, here);
  const search = new NodeSearch(job, here, pid, signal);
  await search.run();
  const { ranks, missing, routes } = search;
  const problems = [...search.problems];
  if (ranks.length === 0) {
    throw new UserError(
      `No rank of ${baseName(job.process.command[0] ?? '')} (pid ${job.process.pid}) was found.`,
      problems.join(' ') ||
        'The job may be waiting for its nodes, starting, or ending. Try again when it runs.',
    );
  }
  if (missing.length > 0) {
    const hint =
      isLauncher(job.process) || problems.length > 0
        ? ''
        : ' For ranks on other nodes, attach on the node where the launcher runs.';
    problems.unshift(
      `No process was found for ${nameRanks(missing)} of ${ranks.length + missing.length}.${hint}`,
    );
  }
  return { host: here.host, process: job.process, name: job.name, ranks, routes, problems };
}

/** Lists the processes of the job's other nodes, until all its ranks are found. */
class NodeSearch {
  readonly routes = new Map<string, NodeRoute>();
  readonly problems = new Set<string>();
  private readonly found: FoundRank[];
  private readonly asked = new Set<string>();
  private readonly limit = pLimit(NODES_AT_ONCE);

  constructor(
    private readonly job: LocalJob,
    private readonly here: ProcessList,
    private readonly pid: number,
    private readonly signal?: AbortSignal,
  ) {
    this.found = [...job.ranks];
    this.routes.set(here.host, HERE);
    this.asked.add(here.host);
  }

  /** Those of one world: that of the given pid, or else the first. Spawned worlds have later names. */
  get ranks(): FoundRank[] {
    const worlds = groupBy(this.found, ({ world }) => world);
    const given = this.job.ranks.find(({ process }) => process.pid === this.pid);
    const first = [...worlds.keys()].sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))[0];
    return (worlds.get(given?.world ?? first ?? '') ?? []).toSorted((a, b) => a.rank - b.rank);
  }

  get missing(): number[] {
    const { ranks } = this;
    const present = new Set(ranks.map(({ rank }) => rank));
    return Array.from({ length: ranks[0]?.size ?? 0 }, (_, rank) => rank).filter(
      (rank) => !present.has(rank),
    );
  }

  async run(): Promise<void> {
    const { process, step, ranks } = this.job;
    if (this.ranks[0]?.size && this.missing.length === 0) return;
    // Its launcher and environment are that user's to choose, and would run with this user's rights.
    if (!isOwn(process)) {
      this.problems.add("Other nodes are reached only by the job's own user.");
      return;
    }
    const place = await placeOfProcess(process);
    const { variables } = process;
    const job = step?.id.split('.')[0] ?? variables.SLURM_JOB_ID;
    const isTask = ranks.some((rank) => rank.process === process && rank.launcherKeys[0]?.startsWith('step'));
    const nodeList =
      step?.nodeList ?? (isTask ? variables.SLURM_STEP_NODELIST : variables.SLURM_JOB_NODELIST);
    if (job && nodeList) {
      await Promise.all((await routesThroughSrun(job, nodeList, place)).map((route) => this.visit(route)));
    } else if (isLauncher(process)) {
      // On many nodes, Open MPI's daemons start each other.
      const follow = async (list: ProcessList | undefined): Promise<unknown> =>
        list &&
        Promise.all(
          nodesStartedFrom(list, this.job.launcherKeys).map(async (name) =>
            follow(await this.visit(routeThroughLauncher(name, process, place))),
          ),
        );
      await follow(this.here);
    }
  }

  private async visit(route: NodeRoute): Promise<ProcessList | undefined> {
    if (this.asked.has(route.name)) return undefined;
    this.asked.add(route.name);
    const list = await this.limit(() => ProcessList.read(route, this.signal)).catch((error: unknown) => {
      this.signal?.throwIfAborted();
      this.problems.add(messageOf(error));
    });
    // A node may have several names.
    if (!list || this.routes.has(list.host)) return undefined;
    this.routes.set(list.host, route);
    this.found.push(
      ...findRanks(list).filter(({ launcherKeys }) =>
        launcherKeys.some((key) => this.job.launcherKeys.has(key)),
      ),
    );
    return list;
  }
}
