import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, type FSWatcher, watch } from 'node:fs';
import { readdir, readFile, rm } from 'node:fs/promises';
import { connect, createServer, type ListenOptions, type Server, type Socket } from 'node:net';
import { hostname } from 'node:os';
import path from 'node:path';
import type { RelayedNode } from '../../core/nodes';
import { messageOf } from '../../core/user-error';
import { countOf } from '../../core/wording';
import { SPANS_NODES_FILE, UNREACHED_PREFIX, WATCH_REQUESTS_FILE } from '../../generated/format';
import { HEARTBEAT_MILLISECONDS, writeNodesFile } from '../../recording/nodes/nodes-file';
import type { Environment } from '../environment';
import { makeSocketFolder } from '../socket-folder';
import { nodesBinding } from './binding';
import { CHOOSE_INTERFACE, type ReservedPort, reservePort } from './interface';
import { type LinkContext, NodeLink } from './node-link';
import { RemoteExecServer } from './remote-exec-server';
import { createLinkServer, join, readHello } from './wire';

const TICK_MILLISECONDS = 100;
/** A job on one node pays for each tick. A marker file wakes the hub at once, unless another node has written it. */
const TICK_WITHOUT_RELAYS_MILLISECONDS = 1000;
/** After the job ends: how long to wait for a quiet relay, with and without a connection, and for all relays. */
const DRAIN_SECONDS = { connected: 5, gone: 1, all: 30 };
const SHARED_FILES = [WATCH_REQUESTS_FILE, 'opencl-requests'];
const BATCH_JOB_VARIABLES = ['SLURM_JOB_ID', 'PBS_JOBID', 'LSB_JOBID'];
/** A node with several relays is shown in the worst of their states. */
const WORST_FIRST: readonly RelayedNode['state'][] = ['silent', 'killed', 'live', 'ended'];

/**
 * Receives the records of a job's relays and stores them in its recording. The port is reserved from the
 * start, since ranks must be told it, but nothing listens on it until the job turns out to span nodes.
 */
export class Hub {
  private readonly secret = randomBytes(32);
  private readonly links = new Map<string, NodeLink>();
  private readonly remoteExec = new RemoteExecServer((node) => this.linkTo(node));
  private readonly sharedFiles = new Map<string, string>();
  private readonly servers: Server[] = [];
  private readonly sockets = new Set<Socket>();
  private readonly setting: LinkContext;
  /** The private folder with the Unix sockets for this machine's own processes. */
  private folder: string | undefined;
  private listens = false;
  private portInUse = false;
  private rejected = 0;
  private altered = 0;
  private failure: string | undefined;
  private unreached: string[] = [];
  private written = { text: '', time: 0 };
  private jobEndedAt = Infinity;
  private polling: Promise<void> | undefined;
  private wake = (): void => undefined;

  private constructor(
    private readonly directory: string,
    private readonly user: Environment,
    private readonly reserved: ReservedPort | null,
  ) {
    const started = performance.now();
    const epoch = nodesBinding().monotonicEpoch();
    this.setting = {
      directory,
      sharedFiles: this.sharedFiles,
      now: () => epoch + process.hrtime.bigint(),
      age: () => (performance.now() - started) / 1000,
    };
  }

  /** `user` is the job's environment. */
  static async open(directory: string, user: Environment, networkInterface?: string): Promise<Hub> {
    return new Hub(directory, user, await reservePort(networkInterface));
  }

  /** Call it once the recording exists. Returns the variables that tell a relay how to reach this hub. */
  async start(): Promise<Environment> {
    // A batch job is viewed from another machine, which would not see the ranks' writes to mapped files. So
    // local ranks use a relay too.
    const inBatch = BATCH_JOB_VARIABLES.some((name) => this.user[name] !== undefined);
    // Not under the debugger, since gdb would take the start of a relay for a new thread.
    const relaysHere = inBatch && this.user.RANKSCOPE_DEBUGGER === undefined;
    const socket = relaysHere ? path.join(await this.openRemoteExec(), 'relays') : undefined;
    if (socket) await this.serve({ path: socket }, this.relayServer());
    this.polling = this.poll();
    return {
      RANKSCOPE_JOB: randomBytes(8).toString('hex'),
      RANKSCOPE_HOST: hostname(),
      RANKSCOPE_ADDRESS: this.reserved?.address ?? '',
      RANKSCOPE_PORT: `${this.reserved?.port ?? 0}`,
      RANKSCOPE_SECRET: this.secret.toString('hex'),
      ...(socket && { RANKSCOPE_SOCKET: socket }),
    };
  }

  /** Waits for the last records, and returns what the user should be told. Never rejects. */
  async close(): Promise<string[]> {
    this.jobEndedAt = this.setting.age();
    this.wake();
    await this.polling;
    if (this.reserved && !this.portInUse) closeSync(this.reserved.fd);
    for (const server of this.servers) server.close();
    await Promise.all([...this.links.values()].map((link) => link.close()));
    for (const socket of this.sockets) socket.destroy();
    if (!this.hasRelays) return [];
    await this.readMarkerFiles().catch(() => undefined);
    await this.publish(true).catch(() => undefined);
    if (this.folder !== undefined)
      await rm(this.folder, { recursive: true, force: true }).catch(() => undefined);
    return [
      this.rejected > 0 &&
        `${countOf(this.rejected, 'connection')} did not prove the job's secret, and got no further.`,
      this.altered > 0 &&
        `${countOf(this.altered, 'connection')} from other nodes had to be closed, since bytes were changed on the way. None of them was used.`,
    ].filter((notice) => notice !== false);
  }

  private get hasRelays(): boolean {
    return this.listens || this.folder !== undefined;
  }

  private async poll(): Promise<void> {
    let isWoken = false;
    const watcher = watchFolder(this.directory, () => {
      isWoken = true;
      if (!this.hasRelays) this.wake();
    });
    while (this.expectsRecords()) {
      await new Promise<void>((resolve) => {
        const isQuiet = watcher !== undefined && !isWoken && !this.hasRelays;
        isWoken = false;
        const timer = setTimeout(resolve, isQuiet ? TICK_WITHOUT_RELAYS_MILLISECONDS : TICK_MILLISECONDS);
        this.wake = () => {
          clearTimeout(timer);
          resolve();
        };
      });
      for (const link of this.links.values()) link.tick(TICK_MILLISECONDS / 1000);
      this.remoteExec.tick();
      // After a full disk or a transient network file system error, the next tick tries again.
      await this.syncFiles().catch(() => undefined);
    }
    watcher?.close();
  }

  private expectsRecords(): boolean {
    const sinceEnd = this.setting.age() - this.jobEndedAt;
    const { connected, gone, all } = DRAIN_SECONDS;
    const isAwaited = ({ state, isConnected, quietSeconds }: NodeLink): boolean =>
      state !== 'ended' &&
      Math.min(sinceEnd, quietSeconds) < (isConnected || state === 'silent' ? connected : gone);
    return sinceEnd < 0 || (sinceEnd < all && [...this.links.values()].some(isAwaited));
  }

  private async syncFiles(): Promise<void> {
    const spansNodes = await this.readMarkerFiles();
    if (spansNodes && !this.listens && this.jobEndedAt === Infinity) await this.listen();
    if (this.hasRelays) await this.publish(false);
  }

  /** Reads the request and marker files in the recording. Returns whether the job spans nodes. */
  private async readMarkerFiles(): Promise<boolean> {
    const names = await readdir(this.directory);
    const textOf = (name: string): Promise<string> => readFile(path.join(this.directory, name), 'utf8');
    for (const name of SHARED_FILES) if (names.includes(name)) this.sharedFiles.set(name, await textOf(name));
    const notes = names.filter((name) => name.startsWith(UNREACHED_PREFIX));
    const nodes = notes
      .map((name) => name.slice(UNREACHED_PREFIX.length))
      .filter((node) => !this.linkTo(node));
    const [first] = nodes;
    this.unreached = [];
    if (first !== undefined && this.listens) {
      const who = nodes.length > 1 ? `${first} and ${countOf(nodes.length - 1, 'other node')}` : first;
      const cause = await textOf(UNREACHED_PREFIX + first);
      this.unreached = [`${who} could not reach ${hostname()} (${cause}). ${CHOOSE_INTERFACE}`];
    }
    return notes.length > 0 || names.includes(SPANS_NODES_FILE);
  }

  private async listen(): Promise<void> {
    this.listens = true;
    try {
      if (!this.reserved) throw new Error('this machine has no network');
      await this.openRemoteExec();
      // The debugger needs the nodes file to reach a rank at the start barrier.
      await this.publish(false).catch(() => undefined);
      this.portInUse = true;
      await this.serve({ fd: this.reserved.fd }, this.relayServer());
    } catch (error) {
      this.failure = `RankScope cannot listen for other nodes (${messageOf(error)}). ${CHOOSE_INTERFACE}`;
    }
  }

  private async openRemoteExec(): Promise<string> {
    if (this.folder !== undefined) return this.folder;
    this.folder = await makeSocketFolder('hub');
    const server = createServer(
      (client) => void this.remoteExec.accept(client).catch(() => client.destroy()),
    );
    await this.serve({ path: path.join(this.folder, 'programs') }, server);
    return this.folder;
  }

  private async serve(place: ListenOptions | { fd: number }, server: Server): Promise<void> {
    server.on('connection', (socket) => this.track(socket));
    this.servers.push(server.on('error', () => undefined));
    await once(server.listen(place), 'listening');
  }

  private track(socket: Socket): void {
    this.sockets.add(socket);
    socket.on('error', () => undefined).on('close', () => this.sockets.delete(socket));
  }

  private relayServer(): Server {
    const isRefusal = ({ code }: NodeJS.ErrnoException): boolean => code?.startsWith('ERR_SSL_') ?? false;
    return createLinkServer(this.secret)
      .on('tlsClientError', (error, socket) => {
        if (isRefusal(error)) this.rejected++;
        socket.destroy();
      })
      .on('secureConnection', (socket) => {
        this.track(socket);
        // Node leaves a socket open after a record that fails its check.
        socket.once('error', (error: Error) => {
          if (isRefusal(error)) this.altered++;
          socket.destroy();
        });
        this.accept(socket).catch(() => socket.destroy());
      });
  }

  private async accept(socket: Socket): Promise<void> {
    const hello = await readHello(socket);
    const barrier = this.user.RANKSCOPE_DEBUGGER;
    if (hello.purpose === 'records') {
      const key = `${hello.id} ${hello.node}`;
      const link = this.links.get(key) ?? new NodeLink(hello.node, this.setting);
      this.links.set(key, link);
      link.serve(socket);
    } else if (hello.purpose === 'program') {
      this.remoteExec.connect(hello, socket);
    } else if (barrier !== undefined) {
      join(socket, connect(barrier));
    } else {
      socket.destroy();
    }
  }

  private linkTo(node: string): NodeLink | undefined {
    const links = [...this.links.values()].filter((link) => link.node === node);
    return links.findLast(({ isConnected }) => isConnected) ?? links.at(-1);
  }

  private async publish(jobEnded: boolean): Promise<void> {
    const links = [...this.links.values()];
    const nodes = new Map<string, RelayedNode>();
    for (const node of links.map((link) => link.describe(jobEnded))) {
      const other = nodes.get(node.name) ?? { ...node, silences: [] };
      const worst = WORST_FIRST.indexOf(other.state) < WORST_FIRST.indexOf(node.state) ? other : node;
      nodes.set(node.name, { ...worst, silences: [...other.silences, ...node.silences] });
    }
    const unstored = links.flatMap(({ failure }) =>
      failure === null ? [] : `Records of other nodes cannot be stored (${failure}). Record to another disk.`,
    );
    const cluster = {
      nodes: [...nodes.values()].sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true })),
      problems: [...new Set([this.failure ?? [], this.unreached, unstored].flat())],
    };
    // Clock drift alone is no reason to rewrite the file.
    const text = JSON.stringify(cluster, (key, value: unknown) => (key.startsWith('clock') ? 0 : value));
    if (!jobEnded && text === this.written.text && Date.now() < this.written.time + HEARTBEAT_MILLISECONDS)
      return;
    await writeNodesFile(this.directory, {
      host: hostname(),
      writtenAt: new Date().toISOString(),
      socket: jobEnded || this.folder === undefined ? null : path.join(this.folder, 'programs'),
      ...cluster,
    });
    this.written = { text, time: Date.now() };
  }
}

/** Undefined where the user has no inotify instance left. */
function watchFolder(folder: string, onChange: () => void): FSWatcher | undefined {
  try {
    return watch(folder, onChange).on('error', onChange);
  } catch {
    return undefined;
  }
}
