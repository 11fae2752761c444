import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { createServer, type Socket } from 'node:net';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { makeSocketFolder } from '../../../launch/socket-folder';

// The other side is native/probe/core/debugger.cpp.

/** A process of the job, and the rank that its launcher gave it. */
export interface RankProcess {
  readonly rank: number;
  readonly host: string;
  readonly pid: number;
  readonly executable: string;
}

/** A process that waits at the start barrier. */
export interface WaitingRank extends RankProcess {
  /** How many ranks its launcher started. */
  readonly size: number;
  /** Allows the process `pid`, and no other, to trace this one. */
  allowTracer(pid: number): Promise<void>;
  release(): void;
}

export interface StartBarrier {
  readonly path: string;
  /** Releases the processes that are still waiting. */
  close(): Promise<void>;
}

/** Listens, in a folder private to the user, for the ranks that wait before `main`. */
export async function openStartBarrier(arrive: (waiter: WaitingRank) => void): Promise<StartBarrier> {
  const folder = await makeSocketFolder('gate');
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket));
    void readHello(socket).then((waiter) => (waiter ? arrive(waiter) : socket.destroy()));
  });
  const file = path.join(folder, 'gate');
  await once(server.listen({ path: file, backlog: 4096 }), 'listening');
  return {
    path: file,
    close: () => {
      server.close();
      for (const socket of sockets) socket.destroy();
      return rm(folder, { recursive: true, force: true });
    },
  };
}

async function readHello(socket: Socket): Promise<WaitingRank | undefined> {
  const lines = createInterface(socket)[Symbol.asyncIterator]();
  socket.on('error', () => undefined);
  const nextLine = (): Promise<string> =>
    lines.next().then(
      ({ done, value }) => (done ? '' : value),
      () => '',
    );
  const [, pid, rank, size, host = '', executable = ''] =
    /^(\d+) (\d+) (\d+) (\S*) (.*)$/.exec(await nextLine()) ?? [];
  if (!pid) return undefined;
  return {
    pid: Number(pid),
    rank: Number(rank),
    size: Number(size),
    host,
    executable,
    allowTracer: async (tracer) => {
      socket.write(`${tracer}\n`);
      await nextLine();
    },
    release: () => socket.destroy(),
  };
}
