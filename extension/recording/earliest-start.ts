import { constants, open, readdir } from 'node:fs/promises';
import path from 'node:path';
import { IN_PROCESS_HEADER, MAGIC, STATE_FILE } from '../generated/format';

/** The header is read up to the end of its start time. */
const HEAD_BYTES = IN_PROCESS_HEADER.startUnixNanoseconds + BigInt64Array.BYTES_PER_ELEMENT;

/** When the first process in that folder began to record, in ISO 8601. None if it holds no record. */
export async function earliestStart(processesFolder: string): Promise<string | undefined> {
  let earliest = Infinity;
  for (const name of await readdir(processesFolder).catch(() => [])) {
    earliest = Math.min(earliest, await startOf(path.join(processesFolder, name)).catch(() => Infinity));
  }
  return earliest < Infinity ? new Date(earliest).toISOString() : undefined;
}

async function startOf(folder: string): Promise<number> {
  // Opening a pipe would otherwise wait for a writer.
  const file = await open(path.join(folder, STATE_FILE), constants.O_RDONLY | constants.O_NONBLOCK);
  const { buffer } = await file.read(Buffer.alloc(HEAD_BYTES), 0, HEAD_BYTES, 0).finally(() => file.close());
  if (buffer.readBigUInt64LE(IN_PROCESS_HEADER.magic) !== MAGIC) return Infinity;
  const milliseconds = Number(buffer.readBigInt64LE(IN_PROCESS_HEADER.startUnixNanoseconds) / 1_000_000n);
  return milliseconds > 0 ? milliseconds : Infinity;
}
