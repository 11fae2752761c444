import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { CLI } from './cli';
import { DapClient } from './dap-client';
import { until } from './processes';
import { JOB_ENVIRONMENT, locationOf, scratch } from './programs';

const open = new Set<Debugging>();

/** A session of `rankscope dap`. It finds a rank's main thread by its name, as any client would. */
export class Debugging {
  readonly home = scratch('debug');
  readonly client;
  readonly events = [];
  /** The `stopped` event of each thread that has not continued since. */
  readonly stops = new Map();
  /** The output of the adapter and the job. */
  output = '';

  /** `place` wraps the adapter's command line, for example to run it on another node. */
  constructor(env = {}, place = (line) => line) {
    // A launcher that is stopped may not remove its files, so they go where the tests remove them.
    const files = {
      XDG_STATE_HOME: this.home,
      TMPDIR: this.home,
      OMPI_MCA_btl_vader_backing_directory: this.home,
    };
    this.client = new DapClient(place([process.execPath, CLI, 'dap']), {
      cwd: this.home,
      env: { ...JOB_ENVIRONMENT, ...files, ...env },
    });
    this.client.on('event', ({ event, body }) => {
      this.events.push({ event, ...body });
      if (event === 'stopped') this.stops.set(body.threadId, body);
      if (event === 'continued' || (event === 'thread' && body.reason === 'exited'))
        this.stops.delete(body.threadId);
      if (event === 'output') this.output += body.output;
    });
    open.add(this);
  }

  request(command, args?) {
    return this.client.request(command, args);
  }

  /** `configure` sets the breakpoints. */
  async start(request, configuration, configure = async () => undefined) {
    await this.request('initialize', { adapterID: 'rankscope' });
    await this.request(request, configuration);
    await configure(this);
    await this.request('configurationDone');
    return this;
  }

  /** Each of `places` is a marker in the source, or `[marker, options]`. */
  async breakAt(source, ...places) {
    const breakpoints = places.map((place) => {
      const [marker, options] = [place].flat();
      return { line: locationOf(source, marker).line, ...options };
    });
    const path = locationOf(source, '').file;
    return (await this.request('setBreakpoints', { source: { path }, breakpoints })).breakpoints;
  }

  async until(condition, what) {
    await until(condition, what, 50).catch((error) => assert.fail(`${error.message}\n${this.output}`));
  }

  said(pattern) {
    return this.until(() => pattern.test(this.output), `the adapter says ${pattern}`);
  }

  async threadOf(rank) {
    let thread;
    const find = async () =>
      (thread = (await this.request('threads')).threads.find(({ name }) => name === `rank ${rank}`));
    await this.until(find, `rank ${rank} is listed`);
    return thread.id;
  }

  /** Waits for these ranks to stop, and gives their `stopped` events. */
  async stopped(...ranks) {
    const ids = await Promise.all(ranks.map((rank) => this.threadOf(rank)));
    await this.until(() => ids.every((id) => this.stops.has(id)), `ranks ${ranks} have stopped`);
    return ids.map((id) => this.stops.get(id));
  }

  /** Sends `continue` or a step for one rank, and waits until that rank runs. */
  async resume(command, rank, args = {}) {
    const threadId = await this.threadOf(rank);
    const seen = this.events.length;
    const body = await this.request(command, { threadId, ...args });
    const moved = (event) => event.event === 'continued' && event.threadId === threadId;
    await this.until(() => this.events.slice(seen).some(moved), `rank ${rank} moves`);
    return body;
  }

  async stack(rank) {
    const [{ threadId }] = await this.stopped(rank);
    return (await this.request('stackTrace', { threadId })).stackFrames;
  }

  /** Waits for the ranks to stop, and checks that their top frames are at the marker. */
  async expectAt(source, marker, ...ranks) {
    for (const rank of ranks) {
      const [top] = await this.stack(rank);
      assert.deepEqual(
        { rank, file: top.source?.path, line: top.line },
        { rank, ...locationOf(source, marker) },
      );
    }
  }

  /** Evaluates in the rank's innermost frame that has a source file. */
  async evaluate(rank, expression, context = 'watch') {
    const { id } = (await this.stack(rank)).find(({ source }) => source);
    return this.request('evaluate', { expression, frameId: id, context });
  }

  async value(rank, expression, context?) {
    return (await this.evaluate(rank, expression, context)).result;
  }

  /** The children of a variable or scope, by name. */
  async children({ variablesReference }, paging = {}) {
    const { variables } = await this.request('variables', { variablesReference, ...paging });
    return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
  }

  async scope(rank, index = 0) {
    const [{ id }] = await this.stack(rank);
    return (await this.request('scopes', { frameId: id })).scopes[index];
  }

  /** Waits for the job's end. */
  async exitCode() {
    await this.until(() => this.events.some(({ event }) => event === 'terminated'), 'the session ends');
    return this.events.find(({ event }) => event === 'exited')?.exitCode;
  }

  /** The pids of the processes that this session has started, its adapter included, and that still live. */
  processes(name = '') {
    return readdirSync('/proc').filter((pid) => {
      try {
        const isOurs = readFileSync(`/proc/${pid}/environ`).includes(`XDG_STATE_HOME=${this.home}\0`);
        return /^\d+$/.test(pid) && isOurs && readFileSync(`/proc/${pid}/comm`, 'utf8').startsWith(name);
      } catch {
        return false;
      }
    });
  }

  /** Disconnects, and checks that no gdb and no rank is left. */
  async end() {
    if (!open.delete(this)) return;
    await Promise.race([this.request('disconnect'), this.client.closed]);
    await this.client.closed;
    await this.until(() => this.processes().length === 0, 'all processes of the session are gone');
  }
}

export function debug(configuration, configure?, env?) {
  return new Debugging(env).start('launch', configuration, configure);
}

/** Ends every open session. Pass it to `afterEach` or `after`. */
export async function endSessions() {
  await Promise.all([...open].map((session) => session.end()));
}

export function valuesOf(variables) {
  return Object.fromEntries(Object.entries(variables).map(([name, { value }]) => [name, value]));
}
