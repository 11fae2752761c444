import type { Socket } from 'node:net';
import { createServer, type Server } from 'node:tls';
import {
  IN_ANSWER,
  IN_HELLO,
  IN_COMMAND,
  IN_SYNC_BATCH,
  LINK_VERSION,
  COMMAND_KIND,
  PURPOSE,
  SIZE_OF_ANSWER,
  SIZE_OF_HELLO,
  SIZE_OF_COMMAND,
  SIZE_OF_SYNC_BATCH,
} from '../../generated/format';
import { namesOf } from '../../recording/enum-names';
import { readExactly } from '../../recording/nodes/socket-reading';

// The host's side of native/format/relay.h.

/** The one suite with forward secrecy and authenticated encryption that OpenSSL and BoringSSL both have. */
const CIPHER_SUITE = 'ECDHE-PSK-CHACHA20-POLY1305';
const PURPOSES = namesOf(PURPOSE);
const MAX_BATCH_BYTES = 1 << 30;
const HANDSHAKE_MILLISECONDS = 10_000;

export interface Hello {
  readonly purpose: keyof typeof PURPOSE;
  readonly id: bigint;
  readonly pid: number;
  readonly error: number;
  readonly node: string;
}

export interface SyncBatch {
  /** The relay has a living process, or more to send. */
  readonly busy: boolean;
  /** In seconds. */
  readonly clockOffset: number;
  readonly clockError: number;
  readonly commands: Buffer;
}

/** Its `secureConnection`s have proved that they know the key, and are encrypted and authenticated. */
export function createLinkServer(key: Buffer): Server {
  return createServer({
    ciphers: CIPHER_SUITE,
    minVersion: 'TLSv1.2',
    maxVersion: 'TLSv1.2',
    pskCallback: () => key,
    handshakeTimeout: HANDSHAKE_MILLISECONDS,
    noDelay: true,
  });
}

/** Rejects unless a relay of this version is speaking. */
export async function readHello(socket: Socket): Promise<Hello> {
  const timer = setTimeout(() => socket.destroy(), HANDSHAKE_MILLISECONDS);
  const hello = await readExactly(socket, SIZE_OF_HELLO).finally(() => clearTimeout(timer));
  const purpose = PURPOSES[hello.readUInt32LE(IN_HELLO.purpose)];
  if (!purpose || hello.readUInt32LE(IN_HELLO.version) !== LINK_VERSION) throw new Error('it is not a relay');
  const [node = ''] = hello.toString('utf8', IN_HELLO.node).split('\0');
  return {
    purpose,
    id: hello.readBigUInt64LE(IN_HELLO.id),
    pid: hello.readInt32LE(IN_HELLO.pid),
    error: hello.readInt32LE(IN_HELLO.error),
    node,
  };
}

export async function readSyncBatch(socket: Socket): Promise<SyncBatch> {
  const head = await readExactly(socket, SIZE_OF_SYNC_BATCH);
  const size = head.readUInt32LE(IN_SYNC_BATCH.size);
  if (size > MAX_BATCH_BYTES) throw new Error('a sync batch is too long');
  return {
    busy: head.readUInt16LE(IN_SYNC_BATCH.living) + head.readUInt16LE(IN_SYNC_BATCH.backlog) > 0,
    clockOffset: Number(head.readBigInt64LE(IN_SYNC_BATCH.clockOffset)) / 1e9,
    clockError: Number(head.readBigInt64LE(IN_SYNC_BATCH.clockError)) / 1e9,
    commands: await readExactly(socket, size),
  };
}

/** The times are in nanoseconds since 1970. */
export function encodeAnswer(commands: readonly Buffer[], received: bigint, sent: bigint): Buffer {
  const size = BigInt(commands.reduce((sum, { length }) => sum + length, 0));
  const head = Buffer.alloc(SIZE_OF_ANSWER);
  head.writeBigUInt64LE(size, IN_ANSWER.size);
  head.writeBigInt64LE(received, IN_ANSWER.received);
  head.writeBigInt64LE(sent, IN_ANSWER.sent);
  return Buffer.concat([head, ...commands]);
}

export function replaceCommand(file: string, text: string): Buffer {
  return encodeCommand(COMMAND_KIND.replace, file, 0n, text);
}

export function runCommand(request: bigint, argv: readonly string[]): Buffer {
  return encodeCommand(COMMAND_KIND.run, '', request, argv.map((word) => `${word}\0`).join(''));
}

function encodeCommand(kind: number, name: string, number: bigint, text: string): Buffer {
  const head = Buffer.alloc(SIZE_OF_COMMAND);
  head.writeUInt16LE(kind, IN_COMMAND.kind);
  head.writeUInt16LE(Buffer.byteLength(name), IN_COMMAND.nameSize);
  head.writeUInt32LE(Buffer.byteLength(text), IN_COMMAND.size);
  head.writeBigUInt64LE(number, IN_COMMAND.number);
  return Buffer.concat([head, Buffer.from(name + text)]);
}

/** Pipes two sockets into each other. When one closes, so does the other. */
export function join(one: Socket, other: Socket): void {
  const lead = (from: Socket, to: Socket): void => {
    from.on('error', () => from.destroy()).pipe(to);
    if (from.destroyed) to.destroySoon();
    else from.on('close', () => to.destroySoon());
  };
  lead(one, other);
  lead(other, one);
}
