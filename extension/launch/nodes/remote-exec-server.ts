import type { Socket } from 'node:net';
import * as v from 'valibot';
import { PROGRAM_REQUEST, type ProgramReply } from '../../recording/nodes/run-on-node';
import { readSized, sized } from '../../recording/nodes/socket-reading';
import type { NodeLink } from './node-link';
import { type Hello, join, runCommand } from './wire';

const TIMEOUT_MILLISECONDS = 10_000;

interface Request {
  readonly client: Socket;
  readonly node: string;
  readonly command: readonly string[];
  readonly deadline: number;
  sent: boolean;
}

/** Lets the user's other processes, such as an editor, run a program on a node: see `runOnNode`. */
export class RemoteExecServer {
  private readonly requests = new Map<bigint, Request>();
  private serial = 0n;

  constructor(private readonly linkTo: (node: string) => NodeLink | undefined) {}

  async accept(client: Socket): Promise<void> {
    const { node, command } = v.parse(PROGRAM_REQUEST, await readSized(client));
    const deadline = performance.now() + TIMEOUT_MILLISECONDS;
    this.requests.set(++this.serial, { client, node, command, deadline, sent: false });
    this.tick();
  }

  /** Sends or fails the pending requests. A request may arrive before its node's relay has connected. */
  tick(): void {
    for (const [id, request] of this.requests) {
      const link = this.linkTo(request.node);
      if (link?.state === 'silent' || performance.now() > request.deadline) {
        const cause = `${request.node} does not answer.`;
        this.refuse(id, { cause, remedy: 'Check the node and its link, and try again.' });
      } else if (link?.isConnected && !request.sent) {
        link.send(runCommand(id, request.command));
        request.sent = true;
      }
    }
  }

  /** Joins the connection of a program that a relay has started to the client that asked for it. */
  connect({ id, pid, error, node }: Hello, program: Socket): void {
    const request = this.requests.get(id);
    if (request && error === 0) {
      this.requests.delete(id);
      request.client.write(sized(JSON.stringify({ pid } satisfies ProgramReply)));
      join(request.client, program);
      return;
    }
    program.destroy();
    const cause = `"${request?.command[0] ?? ''}" is not found on ${node}.`;
    this.refuse(id, { cause, remedy: 'Install it there, or give its full path.' });
  }

  private refuse(id: bigint, reply: ProgramReply): void {
    this.requests.get(id)?.client.end(sized(JSON.stringify(reply)));
    this.requests.delete(id);
  }
}
