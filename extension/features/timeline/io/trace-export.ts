import { lstat, mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { withCalls } from '../../../core/attached';
import type { Recording } from '../../../core/recording';
import { messageOf, UserError } from '../../../core/user-error';
import { openRecording } from '../../../recording/recording';
import { writeExport } from '../../buffers/io';
import { Otf2Export } from '../export/otf2';
import { processOrderOf } from '../export/otf2-definitions';
import { perfettoOf } from '../export/perfetto';
import type { Work } from '../walk';
import { loadOtf2 } from './otf2-library';

export const TRACE_FORMATS = ['perfetto', 'otf2'] as const;
export type TraceFormat = (typeof TRACE_FORMATS)[number];

export interface ExportedTrace {
  /** What to open in the other tool. */
  readonly file: string;
  /** What the trace lacks. */
  readonly notes: readonly string[];
}

/** Writes the recording as it stands now. A failed or cancelled export leaves no file. */
export async function exportTrace(
  directory: string,
  format: TraceFormat,
  out: string,
  work: Work = {},
): Promise<ExportedTrace> {
  // Open the recording again, so that nothing refreshes it during the export.
  const recording = withCalls(await openRecording(directory));
  if (recording.snapshot.processes.length === 0) {
    throw new UserError('The recording holds no MPI or OpenCL call.', '"rankscope report" says why.');
  }
  return (format === 'perfetto' ? writePerfetto : writeOtf2)(recording, out, work);
}

async function writePerfetto(recording: Recording, file: string, work: Work): Promise<ExportedTrace> {
  let notes: string[] = [];
  const pieces = async function* (): AsyncIterable<string> {
    notes = yield* perfettoOf(recording, work);
  };
  await writeExport(file, pieces(), work.signal);
  return { file, notes };
}

/** `out` is the anchor file if it ends in `.otf2`, and else the folder for `traces.otf2`. */
async function writeOtf2(recording: Recording, out: string, work: Work): Promise<ExportedTrace> {
  const createArchive = loadOtf2();
  const file = path.extname(out) === '.otf2' ? out : path.join(out, 'traces.otf2');
  const [folder, name] = [path.dirname(file), path.basename(file, '.otf2')];
  // The anchor file is moved last, so that no reader sees half an archive.
  const parts = [name, `${name}.def`, `${name}.otf2`];
  for (const part of parts.map((own) => path.join(folder, own)).reverse()) {
    if (await lstat(part).catch(() => null)) {
      throw new UserError(`${part} exists already.`, 'Remove it, or choose another place for the archive.');
    }
  }
  let draft: string | undefined;
  try {
    await mkdir(folder, { recursive: true });
    draft = await mkdtemp(path.join(folder, '.part-'));
    const archive = createArchive(draft, name, processOrderOf(recording.snapshot).ranks);
    const notes = await new Otf2Export(recording, archive, work).write().finally(() => archive.close());
    for (const part of parts) await rename(path.join(draft, part), path.join(folder, part));
    return { file, notes };
  } catch (error) {
    if (error instanceof UserError || work.signal?.aborted) throw error;
    throw new UserError(
      `${file} cannot be written (${messageOf(error).split(',')[0] ?? ''}).`,
      'Choose a folder that is writable and has room.',
    );
  } finally {
    if (draft) await rm(draft, { recursive: true, force: true });
  }
}
