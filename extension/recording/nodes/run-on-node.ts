import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { hostname } from 'node:os';
import * as v from 'valibot';
import { UserError } from '../../core/user-error';
import { readNodesFile } from './nodes-file';
import { readSized, sized } from './socket-reading';

// The other side is extension/launch/nodes/remote-exec-server.ts.

export const PROGRAM_REQUEST = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ node: v.string(), command: v.array(v.string()) }),
);
const REPLY = v.pipe(
  v.string(),
  v.parseJson(),
  v.union([v.object({ pid: v.number() }), v.object({ cause: v.string(), remedy: v.string() })]),
);
export type ProgramReply = v.InferOutput<typeof REPLY>;

export interface NodeProgram {
  /** The pid on the program's node. */
  readonly pid: number;
  /** Its standard input and output. */
  readonly stream: Socket;
}

/** Has the relay of a running job start a program on its node. The program may trace the ranks there. */
export async function runOnNode(
  directory: string,
  node: string,
  command: readonly string[],
): Promise<NodeProgram> {
  const file = await readNodesFile(directory);
  const ended = new UserError(`The job has no relay on ${node}.`, 'It may have ended there.');
  if (!file?.socket) throw ended;
  const stream = connect(file.socket).on('error', () => undefined);
  try {
    await once(stream, 'connect');
    stream.write(sized(JSON.stringify({ node, command })));
    const reply = v.parse(REPLY, await readSized(stream));
    if ('pid' in reply) return { pid: reply.pid, stream };
    throw new UserError(reply.cause, reply.remedy);
  } catch (error) {
    stream.destroy();
    if (error instanceof UserError) throw error;
    if (file.host === hostname()) throw ended;
    throw new UserError(
      `The job's nodes can be reached only from ${file.host}, where it was started.`,
      'Open the recording there.',
    );
  }
}
