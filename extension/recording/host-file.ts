import { once } from 'node:events';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { connect, type Socket } from 'node:net';
import { hostname } from 'node:os';
import path from 'node:path';
import * as v from 'valibot';

export const HOST_FILE = 'host.json';

const SCHEMA = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ machine: v.string(), pid: v.number(), sockets: v.string() }),
);
/** Where the detached host of a running job is. `sockets` is a private folder, with a socket for each service. */
export type HostFile = v.InferOutput<typeof SCHEMA>;
export type HostService = 'windows' | 'stacks';

export async function writeHostFile(directory: string, sockets: string): Promise<void> {
  const file = path.join(directory, HOST_FILE);
  const host: HostFile = { machine: hostname(), pid: process.pid, sockets };
  await writeFile(`${file}.new`, JSON.stringify(host), { mode: 0o600 });
  await rename(`${file}.new`, file);
}

export async function readHostFile(directory: string): Promise<HostFile | undefined> {
  const host = v.safeParse(SCHEMA, await readFile(path.join(directory, HOST_FILE), 'utf8').catch(() => ''));
  return host.success ? host.output : undefined;
}

/** Undefined if the job has no detached host on this machine. */
export async function connectToHost(directory: string, service: HostService): Promise<Socket | undefined> {
  const host = await readHostFile(directory);
  if (!host) return undefined;
  const socket = connect(path.join(host.sockets, service)).on('error', () => undefined);
  return once(socket, 'connect').then(
    () => socket,
    () => undefined,
  );
}
