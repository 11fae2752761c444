import { readFile, rename, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import path from 'node:path';
import * as v from 'valibot';
import { type Cluster, NODE_STATES } from '../../core/nodes';

export const NODES_FILE = 'nodes.json';
/** The file is written at least this often while the job runs. */
export const HEARTBEAT_MILLISECONDS = 10_000;
/** NFS may show a file a minute late. */
const MAX_HEARTBEAT_AGE_MILLISECONDS = 90_000;

export interface NodesFile extends Cluster {
  /** The machine that writes the recording. */
  readonly host: string;
  readonly writtenAt: string;
  /** Where that machine takes requests to run a program on a node; null once the job has ended. */
  readonly socket: string | null;
}

const CONTENTS = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    host: v.string(),
    writtenAt: v.pipe(v.string(), v.isoTimestamp()),
    socket: v.nullable(v.string()),
    problems: v.array(v.string()),
    nodes: v.array(
      v.object({
        name: v.string(),
        state: v.picklist(NODE_STATES),
        clockOffset: v.number(),
        clockError: v.number(),
        silences: v.array(v.object({ from: v.number(), to: v.nullable(v.number()) })),
      }),
    ),
  }),
);

/** Undefined for a job that has no relay. */
export async function readNodesFile(directory: string): Promise<NodesFile | undefined> {
  const text = await readFile(path.join(directory, NODES_FILE), 'utf8').catch(() => undefined);
  if (text === undefined) return undefined;
  const parsed = v.safeParse(CONTENTS, text);
  if (parsed.success) return parsed.output;
  const problems = [`${NODES_FILE} is damaged, so nothing is known of the links to other nodes.`];
  return { host: '', writtenAt: '', socket: null, nodes: [], problems };
}

export async function writeNodesFile(directory: string, contents: NodesFile): Promise<void> {
  const file = path.join(directory, NODES_FILE);
  await writeFile(`${file}.new`, `${JSON.stringify(contents, null, 2)}\n`, { mode: 0o600 });
  await rename(`${file}.new`, file);
}

/** Whether another machine is still writing the recording. Its lock may not show here. */
export function isWrittenElsewhere({ host, writtenAt }: NodesFile): boolean {
  return host !== hostname() && Math.abs(Date.now() - Date.parse(writtenAt)) < MAX_HEARTBEAT_AGE_MILLISECONDS;
}
