import { hostname } from 'node:os';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { groupBy } from '../core/collections';
import { type Process, hasEnded } from '../core/job';
import type { Recording } from '../core/recording';
import { runOnNode } from '../recording/nodes/run-on-node';
import { isLocal } from '../recording/threads';

/** Time for the program's own signal handler, which may write a checkpoint. */
const GRACE_MILLISECONDS = 3000;

/**
 * Ends the ranks of one launch, on every node. Its launcher then ends as after any rank's death, and nothing else
 * is touched. `current` reads the recording anew. Resolves to the ranks that are left.
 */
export async function stopLaunch(
  launch: readonly Process[],
  current: () => Promise<Recording>,
): Promise<Process[]> {
  const ids = new Set(launch.map(({ id }) => id));
  // A rank that holds its lock is alive, so its pid has not been reused.
  const living = ({ snapshot }: Recording): Process[] =>
    snapshot.processes.filter((process) => ids.has(process.id) && !hasEnded(process));
  let recording = await current();
  // A full disk is no reason to leave the launch hanging.
  await recording.keepStacks(living(recording)).catch(() => undefined);
  await recording.keepStopped(living(recording));
  for (const signal of ['TERM', 'KILL'] as const) {
    const { directory } = recording;
    const nodes = [...groupBy(living(recording), ({ host }) => host)];
    if (nodes.length === 0) break;
    await Promise.allSettled(
      nodes.map(([node, ranks]) =>
        node === hostname() ? signalHere(ranks, signal) : signalOnNode(directory, node, ranks, signal),
      ),
    );
    await delay(GRACE_MILLISECONDS, undefined, { ref: false });
    recording = await current();
  }
  return living(recording);
}

async function signalHere(ranks: readonly Process[], signal: string): Promise<void> {
  // A rank may exit at any moment, once its launcher sees the others die.
  await Promise.allSettled(
    ranks.map(async (rank) => (await isLocal(rank)) && process.kill(rank.pid, `SIG${signal}`)),
  );
}

async function signalOnNode(
  directory: string,
  node: string,
  ranks: readonly Process[],
  signal: string,
): Promise<void> {
  const line = `kill -s ${signal} ${ranks.map(({ pid }) => pid).join(' ')}`;
  await text((await runOnNode(directory, node, ['/bin/sh', '-c', line])).stream);
}
