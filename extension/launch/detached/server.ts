import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { createServer, type Server, type Socket } from 'node:net';
import path from 'node:path';
import { messageOf, UserError } from '../../core/user-error';
import { HOST_FILE, type HostService, writeHostFile } from '../../recording/host-file';
import { answerStackRequest } from '../../recording/stack-samples/read-stacks';
import type { OwnJob } from '../job';
import type { JobRequest } from '../request';
import { makeSocketFolder } from '../socket-folder';
import { receive, send, sendText, type ToHost } from './messages';

/** A window that is this far behind misses output, so that it can neither hold up the job nor fill the memory. */
const MAX_UNSENT_BYTES = 8 << 20;
const MISSED =
  '\r\n\x1b[0;2m[RankScope: this window fell behind, and has missed some output here.]\x1b[0m\r\n';
/** For a window to take the last messages. */
const FAREWELL_MILLISECONDS = 10_000;

/** The side of a detached host that its windows connect to. Each sees all output, and may type and stop the job. */
export class JobServer {
  private readonly servers: Server[] = [];
  private readonly windows = new Set<Socket>();

  private constructor(private readonly folder: string) {}

  /** Before the job starts, so that none runs that no later window could stop. */
  static async open(): Promise<JobServer> {
    const folder = await makeSocketFolder('host').catch((error: unknown) => {
      throw new UserError(
        `No temporary folder can be made for the job (${messageOf(error)}).`,
        'Free some space there, or set TMPDIR to another folder.',
      );
    });
    return new JobServer(folder);
  }

  get hasWindow(): boolean {
    return this.windows.size > 0;
  }

  async serve(job: OwnJob, request: JobRequest, firstWindow: Socket): Promise<void> {
    await this.listen('windows', (window) => void this.follow(window, job, request));
    await this.listen('stacks', (client) => void answerStackRequest(client).catch(() => client.destroy()));
    await writeHostFile(job.directory, this.folder);
    void this.follow(firstWindow, job, request);
  }

  /** `directory` is the recording's, if the job has started. */
  async close(directory?: string): Promise<void> {
    for (const server of this.servers) server.close();
    for (const socket of this.windows) socket.setTimeout(FAREWELL_MILLISECONDS, () => socket.destroy()).end();
    await rm(this.folder, { recursive: true, force: true });
    if (directory) await rm(path.join(directory, HOST_FILE), { force: true });
  }

  private async listen(service: HostService, accept: (socket: Socket) => void): Promise<void> {
    const server = createServer((socket) => accept(socket.on('error', () => undefined)));
    this.servers.push(server);
    await once(server.listen(path.join(this.folder, service)), 'listening');
  }

  private async follow(window: Socket, job: OwnJob, request: JobRequest): Promise<void> {
    this.windows.add(window);
    send(window, { kind: 'running', description: job.description, request });
    let isBehind = false;
    window.on('drain', () => (isBehind = false));
    const stopListening = job.terminal?.onOutput((text) => {
      if (isBehind) return;
      isBehind = window.writableLength > MAX_UNSENT_BYTES;
      sendText(window, 'output', isBehind ? MISSED : text);
    });
    void job.ended.then((end) => send(window, { kind: 'ended', end, notices: job.notices }));
    for (let message; (message = await receive<ToHost>(window));) {
      if (message.kind === 'input') job.terminal?.write(message.text);
      if (message.kind === 'resize') job.terminal?.resize(message.columns, message.rows);
      if (message.kind === 'stop') void job.stop();
    }
    stopListening?.();
    this.windows.delete(window);
  }
}
