import { randomBytes } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { until } from './processes';

export const SLURM_NODES = ['head', 'near'];

/** Starts Slurm on the cluster. It ends when the cluster halts. */
export async function startSlurm(cluster) {
  const file = (name) => path.join(cluster.shared, name);
  writeFileSync(file('munge.key'), randomBytes(128), { mode: 0o600 });
  const munge = {
    socket: 'munge',
    'key-file': 'munge.key',
    'pid-file': 'munge.pid',
    'seed-file': 'munge.seed',
  };
  const paths = Object.entries(munge).map(([option, name]) => `--${option}=${file(name)}`);
  cluster.start('head', ['munged', '--foreground', '--force', ...paths]);
  const settings = [
    'ClusterName=test',
    'SlurmctldHost=head',
    'SlurmUser=root',
    `AuthInfo=socket=${file('munge')}`,
    'StateSaveLocation=/tmp/slurmctld',
    'SlurmdSpoolDir=/tmp/slurmd',
    'ProctrackType=proctrack/linuxproc',
    'TaskPlugin=task/none',
    'SelectType=select/cons_tres',
    'SelectTypeParameters=CR_CPU',
    'SchedulerParameters=batch_sched_delay=0,sched_min_interval=0',
    'SlurmdParameters=config_overrides',
    'MailProg=/bin/true',
    'MessageTimeout=60',
    'ReturnToService=2',
    `NodeName=${SLURM_NODES.join()} CPUs=8`,
    'PartitionName=all Nodes=ALL Default=YES',
  ];
  writeFileSync(file('slurm.conf'), `${settings.join('\n')}\n`);
  // slurmd always loads a cgroup plugin. This one changes nothing while it is unused.
  writeFileSync(file('cgroup.conf'), 'CgroupPlugin=cgroup/v1\n');
  cluster.environment.SLURM_CONF = file('slurm.conf');
  await until(() => existsSync(file('munge')), 'munged is up');
  const daemon = (node, name) => cluster.start(node, ['sh', '-c', `mkdir /tmp/${name} && exec ${name} -D`]);
  const daemons = [daemon('head', 'slurmctld')];
  await until(() => daemons[0].output.includes('Running as primary'), 'slurmctld is up');
  daemons.push(...SLURM_NODES.map((node) => daemon(node, 'slurmd')));
  await until(
    () => cluster.run('head', ['sinfo', '-h', '-o', '%t']) === 'idle\n',
    'the nodes are idle',
  ).catch((error) =>
    Promise.reject(new Error([error.message, ...daemons.map(({ output }) => output)].join('\n'))),
  );
}
