import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { openRecording } from '../../extension/recording/recording';
import { CLI } from './cli';
import { until } from './processes';
import { CACHE, compile, JOB_ENVIRONMENT, ROOT, scratch, sourcePath } from './programs';

/** Jobs start on `head`. The clock of `ahead` is an hour fast. */
export const NODES = ['head', 'near', 'ahead'];
/** MPI and the launchers use `mpi`, and RankScope uses `ops`, so a test can cut RankScope's link alone. */
const NETWORKS = { mpi: '10.77.0', ops: '10.78.0' };
const NAMESPACES = ['--net', '--uts', '--mount', '--pid', '--fork', '--kill-child', '--mount-proc'];

const MPI_SETTINGS = {
  OMPI_MCA_btl: 'tcp,self',
  OMPI_MCA_pml: 'ob1',
  OMPI_MCA_btl_tcp_if_include: 'mpi',
  OMPI_MCA_oob_tcp_if_include: 'mpi',
  OMPI_MCA_mpi_yield_when_idle: '1',
  OMPI_MCA_hwloc_base_binding_policy: 'none',
  PRTE_MCA_prte_if_include: 'mpi',
  UCX_TLS: 'tcp,self',
  UCX_NET_DEVICES: 'mpi',
  UCX_TCP_BRIDGE_ENABLE: 'y',
  UCX_WARN_UNUSED_ENV_VARS: 'n',
};

export function canMakeNodes() {
  const trial =
    'ip link add type veth && ip link add type bridge && tc qdisc add dev lo root tbf rate 1mbit burst 8kb latency 1s && mount -t overlay overlay -o lowerdir=/usr:/etc /etc';
  return process.getuid() === 0 && spawnSync('unshare', [...NAMESPACES, 'sh', '-c', trial]).status === 0;
}

/** Nodes made of Linux namespaces. Each has its own name, addresses, pids and /tmp, and no route to the outside. */
export class Cluster {
  /** A folder that every node sees, like the rest of the tests' scratch space. */
  readonly shared = scratch('cluster');
  /** A path at which every node has a folder of its own. The tests see the head's. */
  readonly local = scratch('local');
  readonly environment = {
    ...JOB_ENVIRONMENT,
    ...MPI_SETTINGS,
    PATH: `${this.shared}:${process.env.PATH}`,
    TMPDIR: this.local,
    OMPI_MCA_plm_rsh_agent: path.join(this.shared, 'ssh'),
  };
  private readonly holders = new Map();

  static async boot() {
    const cluster = new Cluster();
    await Promise.all(NODES.map((node) => cluster.bootNode(node)));
    for (const network of Object.keys(NETWORKS)) cluster.wire(network);
    for (const node of NODES.slice(1)) cluster.run(node, ['mount', '-t', 'tmpfs', 'tmpfs', cluster.local]);
    await cluster.serveSsh();
    return cluster;
  }

  /** Ends every process of every node. */
  async halt() {
    await Promise.all(
      [...this.holders.values()].map((holder) => (holder.stdin.end(), once(holder, 'close'))),
    );
  }

  /** The line that runs `command` on a node. */
  on(node, command) {
    const space = (name) => `/proc/${this.holders.get(node).pid}/ns/${name}`;
    const spaces = [`--net=${space('net')}`, `--uts=${space('uts')}`, `--mount=${space('mnt')}`];
    return ['nsenter', ...spaces, `--pid=${space('pid_for_children')}`, 'env', '-C', this.shared, ...command];
  }

  run(node, command) {
    const [program, ...args] = this.on(node, command);
    return execFileSync(program, args, { encoding: 'utf8', env: this.environment, timeout: 100_000 });
  }

  /** Starts a command without waiting. It is killed when the cluster halts. */
  start(node, command, env = this.environment) {
    const [program, ...args] = this.on(node, command);
    const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
    const started = { output: '', exitCode: once(child, 'close').then(([code]) => code) };
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (started.output += text));
    return started;
  }

  /** Sets a node's link to the `ops` network `up` or `down`. */
  link(node, state) {
    this.run('head', ['ip', 'link', 'set', `ops-${node}`, state]);
  }

  /** The arguments of every ssh so far, and of every process that now runs on a node. */
  commandLines() {
    const running = NODES.map((node) => this.run(node, ['ps', '-eww', '-o', 'args']));
    return [readFileSync(path.join(this.shared, 'ssh.log'), 'utf8'), ...running].join('\n');
  }

  private async bootNode(node) {
    const etc = path.join(this.shared, `etc-${node}`);
    mkdirSync(etc);
    const hosts = NODES.map((name, index) => `${NETWORKS.mpi}.${index + 1} ${name}\n`);
    writeFileSync(path.join(etc, 'hosts'), ['127.0.0.1 localhost\n', ...hosts].join(''));
    writeFileSync(path.join(etc, 'nsswitch.conf'), 'passwd: files\ngroup: files\nhosts: files\n');
    writeFileSync(path.join(etc, 'passwd'), `root:x:0:0::${this.shared}:/bin/sh\n`);
    if (node === 'ahead') {
      writeFileSync(
        path.join(etc, 'ld.so.preload'),
        compile('nodes/fast_clock.c', undefined, ['-shared', '-fPIC']),
      );
    }
    const shared = [
      ROOT,
      CACHE,
      path.dirname(this.shared),
      realpathSync(process.execPath).replace(/[^/]*$/, ''),
    ];
    const holder = spawn(
      'unshare',
      [...NAMESPACES, 'sh', sourcePath('nodes/boot.sh'), node, etc, ...shared],
      {
        stdio: ['pipe', 'pipe', 'inherit'],
      },
    );
    this.holders.set(node, holder);
    const [word] = await Promise.race([once(holder.stdout, 'data'), once(holder, 'close')]);
    assert.equal(`${word}`, 'up\n');
  }

  private wire(network) {
    const ip = (node, lines) =>
      execFileSync('nsenter', [`--net=/proc/${this.holders.get(node).pid}/ns/net`, 'ip', '-batch', '-'], {
        input: lines.join('\n'),
      });
    const cables = NODES.slice(1).flatMap((node) => [
      `link add ${network}-${node} type veth peer name ${network} netns ${this.holders.get(node).pid}`,
      `link set ${network}-${node} master ${network} up`,
    ]);
    ip('head', [`link add ${network} type bridge`, ...cables]);
    NODES.forEach((node, index) =>
      ip(node, [`address add ${NETWORKS[network]}.${index + 1}/24 dev ${network}`, `link set ${network} up`]),
    );
  }

  private async serveSsh() {
    const file = (name) => path.join(this.shared, name);
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', file('key')]);
    execFileSync('dropbearkey', ['-t', 'ed25519', '-f', file('host-key')], { stdio: 'ignore' });
    cpSync(file('key.pub'), file('.ssh/authorized_keys'));
    const options = ['StrictHostKeyChecking=no', 'UserKnownHostsFile=/dev/null', 'LogLevel=ERROR'];
    const ssh = `/usr/bin/ssh -F none -i ${file('key')} ${options.map((option) => `-o ${option}`).join(' ')}`;
    const script = `#!/bin/sh\necho "$@" >> ${file('ssh.log')}\nexec ${ssh} "$@"\n`;
    writeFileSync(file('ssh'), script, { mode: 0o755 });
    const serve = (node) => {
      this.start(node, ['dropbear', '-F', '-E', '-s', '-m', '-r', file('host-key')]);
      const listens = () => this.run(node, ['ss', '-Htln', 'sport', '=', ':22']) !== '';
      return until(listens, `the ssh server of ${node} listens`);
    };
    await Promise.all(NODES.slice(1).map(serve));
  }
}

/** A job of test/programs/nodes/steps.c under `rankscope run`, before it is started. */
export class StepsJob {
  readonly directory;
  readonly orderFile = path.join(scratch('order'), 'order');
  private started;
  private recording;

  /** The recording goes below `folder`: by default on the head's own disk. */
  constructor(
    private readonly cluster,
    folder = cluster.local,
  ) {
    this.directory = path.join(mkdtempSync(path.join(folder, 'job-')), 'recording');
  }

  program(mpi) {
    return [compile('nodes/steps.c', mpi), this.orderFile];
  }

  line(command, flags = ['--interface', 'ops']) {
    return [
      process.execPath,
      CLI,
      'run',
      '--out',
      this.directory,
      '--timeout',
      '110',
      ...flags,
      '--',
      ...command,
    ];
  }

  start(line, env = {}) {
    // Jobs run side by side, and Open MPI 4's launchers would race for one session directory.
    const own = { OMPI_MCA_orte_tmpdir_base: mkdtempSync(path.join(this.cluster.local, 'mpi-')) };
    this.started = this.cluster.start('head', line, { ...this.cluster.environment, ...own, ...env });
    return this;
  }

  /** One rank on each of `nodes`, by the MPI's own launcher. */
  launch(mpi, nodes, { flags = undefined, before = [], after = [] } = {}) {
    const [launcher] = mpi.launch(1);
    const command = [
      launcher,
      '-host',
      nodes.join(),
      '-n',
      `${nodes.length}`,
      ...before,
      ...this.program(mpi),
      ...after,
    ];
    return this.start(this.line(command, flags));
  }

  get output() {
    return this.started.output;
  }

  /** Tells the program to `end`, `hang` or `crash`. */
  order(word) {
    writeFileSync(`${this.orderFile}.new`, word[0]);
    renameSync(`${this.orderFile}.new`, this.orderFile);
  }

  /** Follows the recording from outside the cluster until `condition` holds for a snapshot. */
  async when(what, condition) {
    const holds = async () => {
      await delay(100);
      if (!existsSync(path.join(this.directory, 'recording.json'))) return false;
      this.recording ??= await openRecording(this.directory);
      const snapshot = await this.recording.refresh();
      if (await condition(snapshot, this.recording)) return true;
      assert.equal(snapshot.phase, 'running', `The job ended before ${what}.\n${this.output}`);
    };
    await until(holds, what, 100);
    return this.recording;
  }

  whenStepping(ranks) {
    return this.when(
      'all ranks step',
      ({ processes }) => processes.filter((rank) => stepsOf(rank) > 0).length === ranks,
    );
  }

  async ended(exitCode = 0) {
    const actual = await this.started.exitCode;
    if (exitCode !== null) assert.equal(actual, exitCode, this.output);
    return openRecording(this.directory);
  }
}

export function stepsOf({ sites }) {
  return sites.find(({ site }) => site.call === 'MPI_Allreduce')?.calls ?? 0;
}
