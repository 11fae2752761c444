import type { Socket } from 'node:net';
import { createServer, type Server } from 'node:tls';
import {
  IN_ANSWER,
  IN_HELLO,
  IN_ORDER,
  IN_ROUND,
  LINK_VERSION,
  ORDER_KIND,
  PURPOSE,
  SIZE_OF_ANSWER,
  SIZE_OF_HELLO,
  SIZE_OF_ORDER,
  SIZE_OF_ROUND,
} from '../../generated/format';
import { namesOf } from '../../recording/enum-names';
import { readExactly } from '../../recording/nodes/socket-reading';

// The host's side of native/format/relay.h.

/** The one suite with forward secrecy and authenticated encryption that OpenSSL and BoringSSL both have. */
const CIPHER_SUITE = 'ECDHE-PSK-CHACHA20-POLY1305';
const PURPOSES = namesOf(PURPOSE);
const LARGEST_ROUND = 1 << 30;
const PROOF_MILLISECONDS = 10_000;

export interface Hello {
  readonly purpose: keyof typeof PURPOSE;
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

export async function readRound(socket: Socket): Promise<Round> {
  const head = await readExactly(socket, SIZE_OF_ROUND);
  const size = head.readUInt32LE(IN_ROUND.size);
  if (size > LARGEST_ROUND) throw new Error('a round is too long');
  return {
    busy: head.readUInt16LE(IN_ROUND.living) + head.readUInt16LE(IN_ROUND.backlog) > 0,
    clockOffset: Number(head.readBigInt64LE(IN_ROUND.clockOffset)) / 1e9,
    clockError: Number(head.readBigInt64LE(IN_ROUND.clockError)) / 1e9,
    orders: await readExactly(socket, size),
  };
}

/** The times are in nanoseconds since 1970. */
export function encodeAnswer(orders: readonly Buffer[], received: bigint, sent: bigint): Buffer {
  const size = BigInt(orders.reduce((sum, { length }) => sum + length, 0));
  const head = Buffer.alloc(SIZE_OF_ANSWER);
  head.writeBigUInt64LE(size, IN_ANSWER.size);
  head.writeBigInt64LE(received, IN_ANSWER.received);
  head.writeBigInt64LE(sent, IN_ANSWER.sent);
  return Buffer.concat([head, ...orders]);
}

export function replaceOrder(file: string, text: string): Buffer {
  return encodeOrder(ORDER_KIND.replace, file, 0n, text);
}

export function runOrder(request: bigint, command: readonly string[]): Buffer {
  return encodeOrder(ORDER_KIND.run, '', request, command.map((word) => `${word}\0`).join(''));
}

function encodeOrder(kind: number, name: string, number: bigint, text: string): Buffer {
  const head = Buffer.alloc(SIZE_OF_ORDER);
  head.writeUInt16LE(kind, IN_ORDER.kind);
  head.writeUInt16LE(Buffer.byteLength(name), IN_ORDER.nameSize);
  head.writeUInt32LE(Buffer.byteLength(text), IN_ORDER.size);
  head.writeBigUInt64LE(number, IN_ORDER.number);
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
