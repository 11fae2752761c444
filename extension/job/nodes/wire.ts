import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { readExactly } from '../../recording/nodes/socket-reading';

// The host's side of native/format/relay.h.

const LINK_VERSION = 1;
const PROOF_BYTES = 32;
const HELLO = { version: 0, purpose: 4, id: 8, pid: 16, error: 20, node: 24, challenge: 96, proof: 128 };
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

/** Null unless the other side proves that it knows the secret. Until then, nothing that it sends is believed. */
export async function admit(socket: Socket, secret: string): Promise<Hello | null> {
  const timer = setTimeout(() => socket.destroy(), PROOF_MILLISECONDS);
  const challenge = randomBytes(PROOF_BYTES);
  socket.write(challenge);
  const hello = await readExactly(socket, HELLO.proof + PROOF_BYTES).catch(() => null);
  clearTimeout(timer);
  if (!hello) return null;
  const proofOf = (side: string): Buffer =>
    createHmac('sha256', secret)
      .update(side)
      .update(challenge)
      .update(hello.subarray(0, HELLO.proof))
      .digest();
  if (!timingSafeEqual(hello.subarray(HELLO.proof), proofOf('relay'))) return null;
  const purpose = PURPOSES[hello.readUInt32LE(HELLO.purpose)];
  if (!purpose || hello.readUInt32LE(HELLO.version) !== LINK_VERSION) return null;
  socket.write(proofOf('host'));
  const [node = ''] = hello.toString('utf8', HELLO.node, HELLO.challenge).split('\0');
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

/** From here on, each socket gets what the other sends, and shares its end. */
export function join(one: Socket, other: Socket): void {
  pipeline(one, other, () => undefined);
  pipeline(other, one, () => undefined);
}
