import type { Socket } from 'node:net';
import type { JobDescription, JobEnd } from '../../core/job';
import { readSized, sized } from '../../recording/nodes/socket-reading';
import type { JobOptions } from '../job';
import type { JobRequest } from '../request';
import type { TerminalSize } from '../terminal';

// A window may be of a later release than the host. So add to these and change none: each side passes over what
// it does not know.

/** The hidden subcommand that hosts a job, and its descriptor for the window that started it. */
export const HOST_COMMAND = 'host';
export const FIRST_WINDOW_FD = 3;

/** The first message of that window. `request` is handed to later ones, so that they can run the job again. */
export interface Start {
  readonly options: Omit<JobOptions, 'beforeStop' | 'streams'>;
  readonly size: TerminalSize;
  readonly request: JobRequest;
}

export type ToHost =
  | { readonly kind: 'input'; readonly text: string }
  | ({ readonly kind: 'resize' } & TerminalSize)
  | { readonly kind: 'stop' };

/** The host's first message. */
export type Greeting =
  | { readonly kind: 'running'; readonly description: JobDescription; readonly request: JobRequest }
  | { readonly kind: 'failed'; readonly message: string };

export type ToWindow =
  | { readonly kind: 'output'; readonly text: string }
  | { readonly kind: 'ended'; readonly end: JobEnd; readonly notices: readonly string[] };

/** Fits a message even if every character has to be escaped. */
const MAX_CHARACTERS = 1 << 16;

export function send(socket: Socket, message: Start | ToHost | Greeting | ToWindow): void {
  if (socket.writable) socket.write(sized(JSON.stringify(message)));
}

export function sendText(socket: Socket, kind: 'input' | 'output', text: string): void {
  for (let at = 0; at < text.length; at += MAX_CHARACTERS)
    send(socket, { kind, text: text.slice(at, at + MAX_CHARACTERS) });
}

/** Undefined once the other side has gone. */
export function receive<Message>(socket: Socket): Promise<Message | undefined> {
  return readSized(socket).then(
    (text) => JSON.parse(text) as Message,
    () => undefined,
  );
}
