import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { JobDescription, JobEnd } from '../../core/job';
import { UserError } from '../../core/user-error';
import { connectToHost } from '../../recording/host-file';
import { INSTALLATION_ROOT } from '../../recording/installation';
import { JOB_LOCK_FILE, readManifest } from '../../recording/manifest';
import { REINSTALL } from '../binding';
import { userEnvironment } from '../environment';
import { EXIT_KILLED, type Job } from '../job';
import type { JobRequest } from '../request';
import { Scrollback } from '../scrollback';
import { isLocked } from '../store';
import type { JobTerminal } from '../terminal';
import {
  FIRST_WINDOW_FD,
  type Greeting,
  HOST_COMMAND,
  receive,
  send,
  sendText,
  type Start,
  type ToWindow,
} from './messages';

const COMMAND = path.join(INSTALLATION_ROOT, 'dist', 'cli', 'main.js');
const POLL_MILLISECONDS = 100;

/** A job whose host is a process of its own, so that it goes on when this one ends. */
export class DetachedJob implements Job {
  readonly ended: Promise<JobEnd>;
  readonly notices: string[] = [];
  private readonly scrollback = new Scrollback();
  readonly terminal: JobTerminal = {
    onOutput: (listener) => this.scrollback.follow(listener),
    write: (text) => sendText(this.host, 'input', text),
    resize: (columns, rows) => send(this.host, { kind: 'resize', columns, rows }),
  };

  private constructor(
    readonly directory: string,
    readonly description: JobDescription,
    readonly request: JobRequest,
    private readonly host: Socket,
  ) {
    this.ended = new Promise((resolve) => void this.follow(resolve));
  }

  /** As `startJob`. The options' paths must be absolute. */
  static async start({ options, size, request }: Start): Promise<DetachedJob> {
    const child = spawn(process.execPath, [COMMAND, HOST_COMMAND], {
      cwd: '/',
      detached: true,
      env: { ...userEnvironment(), ELECTRON_RUN_AS_NODE: '1' },
      stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
    });
    await once(child, 'spawn');
    child.unref();
    const host = (child.stdio[FIRST_WINDOW_FD] as Socket).on('error', () => undefined);
    send(host, {
      options: { ...options, env: { ELECTRON_RUN_AS_NODE: null, ...options.env } },
      size,
      request,
    });
    const job = await DetachedJob.meet(options.directory, host);
    if (job) return job;
    throw new UserError('The process that hosts the job ended before the job began.', REINSTALL);
  }

  /** Undefined if the job has ended, or has no detached host on this machine. */
  static async find(directory: string): Promise<DetachedJob | undefined> {
    const host = await connectToHost(directory, 'windows');
    return host && DetachedJob.meet(directory, host);
  }

  private static async meet(directory: string, host: Socket): Promise<DetachedJob | undefined> {
    const greeting = await receive<Greeting>(host);
    if (greeting?.kind === 'running')
      return new DetachedJob(directory, greeting.description, greeting.request, host);
    host.destroy();
    if (greeting) throw new UserError(greeting.message, '');
    return undefined;
  }

  stop(): Promise<JobEnd> {
    send(this.host, { kind: 'stop' });
    return this.ended;
  }

  /** Output goes on after the end, if the job has left processes running. */
  private async follow(resolve: (end: JobEnd) => void): Promise<void> {
    let hasEnded = false;
    for (let message; (message = await receive<ToWindow>(this.host));) {
      if (message.kind === 'output') this.scrollback.add(message.text);
      if (message.kind === 'ended') {
        hasEnded = true;
        this.notices.push(...message.notices);
        resolve(message.end);
      }
    }
    if (!hasEnded) resolve(await this.endWithoutHost());
  }

  /** The supervisor ends a job whose host has died, and holds the lock until it has. */
  private async endWithoutHost(): Promise<JobEnd> {
    const lock = path.join(this.directory, JOB_LOCK_FILE);
    while (await isLocked(lock).catch(() => false)) await delay(POLL_MILLISECONDS);
    const { end } = await readManifest(this.directory).catch(() => this.description);
    if (end) return end;
    this.notices.push('The process that hosted the job was killed, and the job was stopped with it.');
    return { reason: 'stopped', exitCode: EXIT_KILLED, endedAt: new Date().toISOString() };
  }
}
