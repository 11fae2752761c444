import {
  type ChildProcessWithoutNullStreams,
  spawn,
  type SpawnOptionsWithoutStdio,
} from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import type { DebugProtocol } from '@vscode/debugprotocol';

/** A minimal client of the Debug Adapter Protocol. It emits each of the adapter's events as `event`. */
export class DapClient extends EventEmitter<{ event: [DebugProtocol.Event] }> {
  readonly adapter: ChildProcessWithoutNullStreams;
  readonly closed: Promise<unknown>;
  private readonly pending = new Map<number, (response: DebugProtocol.Response) => void>();
  private unread = Buffer.alloc(0);
  private seq = 0;

  constructor([program = '', ...args]: readonly string[], options: SpawnOptionsWithoutStdio) {
    super();
    this.adapter = spawn(program, args, options);
    this.closed = once(this.adapter, 'close');
    this.adapter.stderr.pipe(process.stderr);
    this.adapter.stdin.on('error', () => undefined);
    this.adapter.stdout.on('data', (bytes: Buffer) => this.read(bytes));
  }

  /** Returns the response's body, or throws its error message. */
  async request(command: string, args: unknown = {}): Promise<unknown> {
    const seq = ++this.seq;
    const text = JSON.stringify({ seq, type: 'request', command, arguments: args });
    this.adapter.stdin.write(`Content-Length: ${Buffer.byteLength(text)}\r\n\r\n${text}`);
    const response = await new Promise<DebugProtocol.Response>((resolve) => this.pending.set(seq, resolve));
    if (!response.success) throw new Error(response.message);
    return response.body;
  }

  private read(bytes: Buffer): void {
    this.unread = Buffer.concat([this.unread, bytes]);
    for (
      let header;
      (header = /^Content-Length: (\d+)\r\n\r\n/.exec(this.unread.toString('latin1', 0, 40)));
    ) {
      const end = header[0].length + Number(header[1]);
      if (this.unread.length < end) return;
      const text = this.unread.toString('utf8', header[0].length, end);
      const message = JSON.parse(text) as DebugProtocol.Event | DebugProtocol.Response;
      this.unread = this.unread.subarray(end);
      if ('event' in message) this.emit('event', message);
      else this.pending.get(message.request_seq)?.(message);
    }
  }
}
