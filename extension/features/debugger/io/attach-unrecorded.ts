import { once } from 'node:events';
import { hostname } from 'node:os';
import type { Attachment } from '../../../core/job';
import { messageOf, UserError } from '../../../core/user-error';
import { findJob } from '../../../launch/attach/find-job';
import { HERE, type NodeRoute } from '../../../launch/attach/node-route';
import { ProcessList } from '../../../launch/attach/process-list';
import { type Machine, THIS_MACHINE } from './machine';
import type { RankProcess } from './start-barrier';

export interface UnrecordedRanks {
  readonly processes: readonly RankProcess[];
  readonly machineOf: (host: string) => Machine;
  readonly problems: readonly string[];
}

/**
 * The ranks of a job that runs without the probe. They are looked for anew, since a recording may come from anyone
 * and must not say what to run.
 */
export async function findUnrecordedRanks({ host, pid, startTicks }: Attachment): Promise<UnrecordedRanks> {
  if (host !== hostname())
    throw new UserError(`The job was attached to on ${host}.`, 'Open the recording there.');
  if ((await ProcessList.read(HERE)).get(pid)?.startTicks !== startTicks) {
    throw new UserError('The job has ended.', 'Only a running job can be attached to.');
  }
  const { ranks, routes, problems } = await findJob(pid);
  return {
    processes: ranks.map(({ rank, host: node, process }) => ({
      rank,
      host: node,
      pid: process.pid,
      executable: process.executable,
    })),
    machineOf: (node) => {
      const route = routes.get(node) ?? HERE;
      return route.isHere ? THIS_MACHINE : machineThrough(route);
    },
    problems,
  };
}

/** The launcher carries gdb's standard input and output, as it does for a first rank. */
function machineThrough(route: NodeRoute): Machine {
  return {
    async startGdb(command) {
      const child = route.start(command);
      await once(child, 'spawn').catch((error: unknown) => {
        throw new UserError(
          `${route.name} cannot be reached (${messageOf(error)}).`,
          'Attach from that node.',
        );
      });
      child.stderr.resume();
      const ended = new Promise<string>((resolve) =>
        child.once('exit', () => resolve(`ended, or is not installed on ${route.name}`)),
      );
      // Told to end, a launcher ends what it has started. Killed, it could leave gdb holding the ranks.
      return {
        pid: 0,
        input: child.stdin,
        output: child.stdout,
        ended,
        kill: () => void child.kill('SIGTERM'),
      };
    },
    // Only the probe answers a signal.
    signal: () => undefined,
  };
}
