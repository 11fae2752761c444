import { readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import type { MessageRow, MessageTotals, RecentMessage } from '../core/message-totals';
import {
  IN_MESSAGE_ROW,
  IN_MESSAGES_FILE,
  IN_RECENT_MESSAGE,
  MAX_MESSAGE_ROWS,
  MESSAGES_PREFIX,
  RECENT_MESSAGES,
  ROW_FLAGS,
  ROW_KIND,
  SIZE_OF_MESSAGE_ROW,
  SIZE_OF_MESSAGES_FILE,
  SIZE_OF_RECENT_MESSAGE,
  WEIGHT_FACTOR,
  WEIGHT_SHIFT,
} from '../generated/format';
import type { RawProcess } from './addon';
import { namesOf } from './enum-names';
import type { ProcessMetadata } from './metadata/process-metadata';

const KINDS = namesOf(ROW_KIND);
/** The file grows in steps, and so may be larger than its rows. */
const MAX_FILE_BYTES = 2 * (SIZE_OF_MESSAGES_FILE + MAX_MESSAGE_ROWS * SIZE_OF_MESSAGE_ROW);

/** Null unless they are final and whole. */
export async function readMessageTotals(
  raw: RawProcess,
  metadata: ProcessMetadata,
): Promise<MessageTotals | null> {
  if (raw.alive || raw.copy?.final === false || raw.stopErrno !== 0 || raw.damage.length > 0) return null;
  const threads: { file: string; rows: MessageRow[] }[] = [];
  for (const thread of raw.threads.keys()) {
    const file = path.join(raw.folder, `${MESSAGES_PREFIX}${thread}`);
    const bytes = await readSmallFile(file);
    const rows = bytes ? rowsOf(bytes, thread, metadata) : [];
    if (!rows) return null;
    if (bytes) threads.push({ file, rows });
  }
  // Few checks need these, and a large job has too many to hold.
  const recent = async (): Promise<RecentMessage[]> => {
    const ofThreads: RecentMessage[][] = [];
    for (const { file, rows } of threads) ofThreads.push(recentOf(await readSmallFile(file), rows, metadata));
    return ofThreads.flat();
  };
  return { rows: threads.flatMap(({ rows }) => rows.filter(({ count }) => count > 0)), recent };
}

/** Undefined if there is no such file, and empty if it cannot be one of ours. */
async function readSmallFile(file: string): Promise<Buffer | undefined> {
  const status = await stat(file).catch(() => undefined);
  if (!status) return undefined;
  const none = Buffer.alloc(0);
  return status.isFile() && status.size <= MAX_FILE_BYTES ? readFile(file).catch(() => none) : none;
}

/** Undefined if some did not fit, or are damaged. */
function rowsOf(bytes: Buffer, thread: number, metadata: ProcessMetadata): MessageRow[] | undefined {
  const count = bytes.length < SIZE_OF_MESSAGES_FILE ? Infinity : bytes.readUInt32LE(IN_MESSAGES_FILE.rows);
  if (SIZE_OF_MESSAGES_FILE + count * SIZE_OF_MESSAGE_ROW > bytes.length) return undefined;
  const rows: MessageRow[] = [];
  for (let index = 0; index < count; index++) {
    const at = SIZE_OF_MESSAGES_FILE + index * SIZE_OF_MESSAGE_ROW;
    const int = (field: keyof typeof IN_MESSAGE_ROW): number => bytes.readInt32LE(at + IN_MESSAGE_ROW[field]);
    const long = (field: keyof typeof IN_MESSAGE_ROW): number => longAt(bytes, at + IN_MESSAGE_ROW[field]);
    const site = metadata.site(int('site'));
    const kind = KINDS[bytes.readUInt16LE(at + IN_MESSAGE_ROW.kind)];
    if (!site || !kind) return undefined;
    rows.push({
      id: `${thread} ${index}`,
      kind,
      thread,
      site,
      datatype: (int('datatype') && metadata.datatype(int('datatype'))) || null,
      communicator: metadata.communicators.get(int('communicator')) ?? null,
      hasManyCommunicators: (int('flags') & ROW_FLAGS.manyCommunicators) !== 0,
      peer: int('peer') < 0 ? null : int('peer'),
      operator: metadata.operators.get(bytes.readUInt16LE(at + IN_MESSAGE_ROW.op)) ?? null,
      leastTag: int('leastTag'),
      mostTag: int('mostTag'),
      leastBytes: long('leastBytes'),
      mostBytes: long('mostBytes'),
      isOutOfOrder: (int('flags') & ROW_FLAGS.outOfOrder) !== 0,
      hasUnknownAmount: (int('flags') & ROW_FLAGS.unknownAmount) !== 0,
      count: long('count'),
      hashes: int('hashes'),
      weighted: int('weighted'),
      amounts: long('amounts'),
    });
  }
  return rows;
}

function recentOf(
  bytes: Buffer | undefined,
  rows: readonly MessageRow[],
  metadata: ProcessMetadata,
): RecentMessage[] {
  if (!bytes || bytes.length < SIZE_OF_MESSAGES_FILE) return [];
  const total = longAt(bytes, IN_MESSAGES_FILE.messages);
  if (!Number.isSafeInteger(total)) return [];
  const messages: RecentMessage[] = [];
  // The oldest slot is the one that the thread writes next.
  for (let position = Math.max(0, total - RECENT_MESSAGES + 1); position < total; position++) {
    const at = IN_MESSAGES_FILE.recent + (position % RECENT_MESSAGES) * SIZE_OF_RECENT_MESSAGE;
    const row = rows[bytes.readUInt32LE(at + IN_RECENT_MESSAGE.row)];
    if (!row) continue;
    const hashes = bytes.readInt32LE(at + IN_RECENT_MESSAGE.hash);
    const number = longAt(bytes, at + IN_RECENT_MESSAGE.number);
    const amount = longAt(bytes, at + IN_RECENT_MESSAGE.amount);
    const isCollective = row.kind === 'collective';
    messages.push({
      row,
      communicator:
        metadata.communicators.get(bytes.readUInt32LE(at + IN_RECENT_MESSAGE.communicator)) ?? null,
      number,
      tag: bytes.readInt32LE(at + IN_RECENT_MESSAGE.tag),
      bytes: amount,
      count: 1,
      hashes,
      weighted: Math.imul(hashes, isCollective ? amount : weightOf(number)),
      amounts: isCollective ? amount : 0,
    });
  }
  return messages;
}

function weightOf(number: number): number {
  const product = Math.imul(number, WEIGHT_FACTOR);
  return product ^ (product >>> WEIGHT_SHIFT);
}

function longAt(bytes: Buffer, at: number): number {
  return bytes.readUInt32LE(at) + bytes.readInt32LE(at + 4) * 2 ** 32;
}
