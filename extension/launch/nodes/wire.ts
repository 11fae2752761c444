import type { Socket } from 'node:net';
import { createServer, type Server } from 'node:tls';
import { readExactly } from '../../recording/nodes/socket-reading';

// The host's side of native/format/relay.h.

const LINK_VERSION = 2;
/** The one suite with forward secrecy and authenticated encryption that OpenSSL and BoringSSL both have. */
const CIPHER_SUITE = 'ECDHE-PSK-CHACHA20-POLY1305';
const HELLO = { version: 0, purpose: 4, id: 8, pid: 16, error: 20, node: 24, bytes: 96 };
const ROUND = { size: 0, living: 4, backlog: 6, clockOffset: 8, clockError: 16, bytes: 24 };
const PURPOSES = ['records', 'program', 'gate'] as const;
const ORDER_KINDS = { replace: 3, run: 5 };
const LARGEST_ROUND = 1 << 30;
const PROOF_MILLISECONDS = 10_000;

export interface Hello {
  readonly purpose: (typeof PURPOSES)[number];
  readonly id: bigint;
  readonly pid: number;
  readonly error: number;
  readonly node: string;
}

export interface Round {
  /** The relay has a living process, or more to send. */
  readonly busy: boolean;
  /** In seconds. */
  readonly clockOffset: number;
  readonly clockError: number;
  readonly orders: Buffer;
}

/** Its `secureConnection`s have proved that they know the key, and are encrypted and authenticated. */
export function createLinkServer(key: Buffer): Server {
  return createServer({
    ciphers: CIPHER_SUITE,
    minVersion: 'TLSv1.2',
    maxVersion: 'TLSv1.2',
    pskCallback: () => key,
    handshakeTimeout: PROOF_MILLISECONDS,
    noDelay: true,
  });
}

/** Rejects unless a relay of this version is speaking. */
export async function readHello(socket: Socket): Promise<Hello> {
  const timer = setTimeout(() => socket.destroy(), PROOF_MILLISECONDS);
  const hello = await readExactly(socket, HELLO.bytes).finally(() => clearTimeout(timer));
  const purpose = PURPOSES[hello.readUInt32LE(HELLO.purpose)];
  if (!purpose || hello.readUInt32LE(HELLO.version) !== LINK_VERSION) throw new Error('it is not a relay');
  const [node = ''] = hello.toString('utf8', HELLO.node).split('\0');
  return {
    purpose,
    id: hello.readBigUInt64LE(HELLO.id),
    pid: hello.readInt32LE(HELLO.pid),
    error: hello.readInt32LE(HELLO.error),
    node,
  };
}

export async function readRound(socket: Socket): Promise<Round> {
  const head = await readExactly(socket, ROUND.bytes);
  const size = head.readUInt32LE(ROUND.size);
  if (size > LARGEST_ROUND) throw new Error('a round is too long');
  return {
    busy: head.readUInt16LE(ROUND.living) + head.readUInt16LE(ROUND.backlog) > 0,
    clockOffset: Number(head.readBigInt64LE(ROUND.clockOffset)) / 1e9,
    clockError: Number(head.readBigInt64LE(ROUND.clockError)) / 1e9,
    orders: await readExactly(socket, size),
  };
}

/** The times are in nanoseconds since 1970. */
export function encodeAnswer(orders: readonly Buffer[], received: bigint, sent: bigint): Buffer {
  const size = BigInt(orders.reduce((sum, { length }) => sum + length, 0));
  return Buffer.concat([new Uint8Array(BigInt64Array.of(size, received, sent).buffer), ...orders]);
}

export function replaceOrder(file: string, text: string): Buffer {
  return encodeOrder(ORDER_KINDS.replace, file, 0n, text);
}

export function runOrder(request: bigint, command: readonly string[]): Buffer {
  return encodeOrder(ORDER_KINDS.run, '', request, command.map((word) => `${word}\0`).join(''));
}

function encodeOrder(kind: number, name: string, number: bigint, text: string): Buffer {
  const head = Buffer.alloc(16);
  head.writeUInt16LE(kind, 0);
  head.writeUInt16LE(Buffer.byteLength(name), 2);
  head.writeUInt32LE(Buffer.byteLength(text), 4);
  head.writeBigUInt64LE(number, 8);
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
