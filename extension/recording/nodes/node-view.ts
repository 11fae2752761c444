import { readFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import path from 'node:path';
import type { JobDescription, Process } from '../../core/job';
import { type Cluster, ONE_MACHINE, type RelayedNode } from '../../core/nodes';
import { KERNEL_THREADS_FILE } from '../../generated/format';
import type { RawProcess } from '../addon';
import type { ThreadSample } from '../blocked-state';
import { parseThread } from '../threads';
import { isWrittenElsewhere, type NodesFile, readNodesFile } from './nodes-file';

/** What a reader knows of the processes that relays copy into the recording. */
export class NodeView {
  private file: NodesFile | undefined;
  private byName = new Map<string, RelayedNode>();
  cluster: Cluster = ONE_MACHINE;

  constructor(private readonly directory: string) {}

  async refresh(): Promise<void> {
    // On NFS a file that is being replaced may fail to open.
    this.file = (await readNodesFile(this.directory)) ?? this.file;
    const { nodes, problems } = this.file ?? ONE_MACHINE;
    this.cluster = { nodes, problems };
    this.byName = new Map(nodes.map((node) => [node.name, node]));
  }

  get runsElsewhere(): boolean {
    return this.file !== undefined && isWrittenElsewhere(this.file);
  }

  /**
   * The process as read. If its copy is out of date, its state becomes unknown and its current calls are
   * dropped.
   */
  markIfStale(process: Process, { copy, alive }: RawProcess, { end }: JobDescription): Process {
    if (!copy || copy.final) return process;
    const state = this.byName.get(process.host)?.state;
    if (alive ? state !== 'silent' : state === 'killed' && end?.exitCode !== 0) return process;
    const lost = `The end of the record never came from ${process.host}. Check the node and its link to the host.`;
    return {
      ...process,
      state: 'unknown',
      silent: true,
      currentCalls: [],
      pendingRequests: [],
      probeFailures: [...process.probeFailures, ...(alive ? [] : [lost])],
    };
  }

  /** The latest thread sample that the relay took of a process. With `progress`, only one of its current call. */
  async sample(folder: string, progress?: number): Promise<ThreadSample | null> {
    // A sample is dated by the host's clock, so only the host can tell its age.
    if (this.file?.host !== hostname()) return null;
    const text = await readFile(path.join(folder, KERNEL_THREADS_FILE), 'utf8').catch(() => '');
    const [time, calls, ...texts] = text.split('\0').slice(0, -1);
    const stats = texts.filter((_, index) => index % 3 === 0);
    const ids = stats.map((stat) => parseInt(stat));
    if (Number(calls) !== (progress ?? Number(calls)) || ids.length === 0 || ids.some(Number.isNaN))
      return null;
    const threads = new Map(
      stats.map((stat, index) => [
        parseInt(stat),
        parseThread(stat, texts[3 * index + 1] ?? '', texts[3 * index + 2] ?? '', ids),
      ]),
    );
    return { time: Number(time), relayed: true, threads };
  }
}
