import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { realpath, rename, rm, stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { UserError } from '../../../core/user-error';
import { captureJson } from '../export/capture-json';
import { csvOf } from '../export/csv';
import { npyOf } from '../export/npy';
import type { OpenCapture } from '../open-capture';
import type { Part } from '../table';

export const EXPORT_FORMATS = ['csv', 'json', 'npy'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

export type Chunks = AsyncIterable<string | Uint8Array>;

/** The contents of an export file. Without a part, it is JSON of all blocks. */
export async function* exportOf(
  opened: OpenCapture,
  part: Part | undefined,
  format: ExportFormat,
  sampled: boolean,
): Chunks {
  if (part && format !== 'json') {
    yield* format === 'csv' ? csvOf(part.table) : npyOf(part.table);
    return;
  }
  yield* captureJson(opened, { sampled, block: part?.block, picked: part?.table.rowNumbers && part.table });
  yield '\n';
}

/** Writes through a temporary file, so a failed or cancelled export leaves an existing `file` intact. */
export async function writeExport(file: string, chunks: Chunks, signal?: AbortSignal): Promise<void> {
  const existing = await stat(file).catch(() => undefined);
  const isStream = existing && !existing.isFile();
  const target = existing?.isFile() ? await realpath(file) : file;
  const draft = isStream ? file : `${target}.${randomUUID().slice(0, 8)}.part`;
  try {
    await pipeline(chunks, createWriteStream(draft), { signal });
    if (!isStream) await rename(draft, target);
  } catch (error) {
    if (!isStream) await rm(draft, { force: true }).catch(() => undefined);
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new UserError(
      `${file} cannot be written (${error.message.split(',')[0] ?? ''}).`,
      'Choose a file in a folder that exists, is writable and has room.',
    );
  }
}
