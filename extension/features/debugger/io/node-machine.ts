import { finished } from 'node:stream/promises';
import { runOnNode } from '../../../recording/nodes/run-on-node';
import type { Machine } from './machine';

/** Another node of the job that is recorded in `directory`, reached through its relay. */
export function nodeMachine(node: string, directory: string): Machine {
  const signal = (pid: number, name: NodeJS.Signals): Promise<void> =>
    runOnNode(directory, node, ['/bin/sh', '-c', `kill -s ${name.replace(/^SIG/, '')} ${pid}`])
      .then(({ stream }) => finished(stream.resume()))
      .catch(() => undefined);
  return {
    async startGdb(command) {
      const { pid, stream } = await runOnNode(directory, node, command);
      const ended = new Promise<string>((resolve) =>
        stream.once('close', () => resolve(`ended, or lost its link to ${node}`)),
      );
      const kill = (): void => {
        if (!stream.destroyed) void signal(pid, 'SIGKILL').then(() => stream.destroy());
      };
      return { pid, input: stream, output: stream, ended, kill };
    },
    signal: (pid, name) => void signal(pid, name),
  };
}
