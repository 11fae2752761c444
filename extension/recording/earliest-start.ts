import { constants, open, readdir } from 'node:fs/promises';
import path from 'node:path';

// The start of ProcessHeader in native/format/recording.h.
const STATE = { file: 'state', magic: 'RNKSCOPE', startOffset: 24, bytes: 32 };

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
  const file = await open(path.join(folder, STATE.file), constants.O_RDONLY | constants.O_NONBLOCK);
  const { buffer } = await file
    .read(Buffer.alloc(STATE.bytes), 0, STATE.bytes, 0)
    .finally(() => file.close());
  if (buffer.toString('latin1', 0, STATE.magic.length) !== STATE.magic) return Infinity;
  const milliseconds = Number(buffer.readBigInt64LE(STATE.startOffset) / 1_000_000n);
  return milliseconds > 0 ? milliseconds : Infinity;
}
