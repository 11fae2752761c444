import { readFile, rename, writeFile } from 'node:fs/promises';
import path from 'node:path';
import * as v from 'valibot';
import type { JobDescription } from '../model/job';
import { messageOf, UserError } from '../model/user-error';

export const FORMAT_VERSION = 1;
export const MANIFEST_FILE = 'recording.json';
/** The supervisor holds a write lock on this file for as long as the job runs. */
export const JOB_LOCK_FILE = 'job.lock';

const timestamp = v.pipe(v.string(), v.isoTimestamp());
const versioned = v.object({ formatVersion: v.pipe(v.number(), v.integer(), v.minValue(1)) });
const description = v.object({
  name: v.string(),
  command: v.array(v.string()),
  cwd: v.string(),
  capture: v.picklist(['sampled', 'full']),
  startedAt: timestamp,
  hints: v.array(v.string()),
  generatedFrom: v.optional(v.number()),
  end: v.optional(
    v.object({
      reason: v.picklist(['exited', 'stopped', 'timeout']),
      exitCode: v.number(),
      endedAt: timestamp,
      stoppedAt: v.optional(timestamp),
    }),
  ),
});

export async function writeManifest(directory: string, job: JobDescription): Promise<void> {
  const file = path.join(directory, MANIFEST_FILE);
  const text = JSON.stringify({ formatVersion: FORMAT_VERSION, ...job }, null, 2);
  await writeFile(`${file}.new`, `${text}\n`, { mode: 0o600 });
  await rename(`${file}.new`, file);
}

export async function readManifest(directory: string): Promise<JobDescription> {
  const text = await readFile(path.join(directory, MANIFEST_FILE), 'utf8').catch((error: unknown) => {
    throw new UserError(
      `${directory} is not a readable RankScope recording (${messageOf(error)}).`,
      `Give the folder that holds ${MANIFEST_FILE}.`,
    );
  });
  const { formatVersion } = parse(versioned, text, directory);
  if (formatVersion > FORMAT_VERSION) {
    throw new UserError(
      `The recording ${directory} has format version ${formatVersion}; this RankScope reads up to version ${FORMAT_VERSION}.`,
      'Update RankScope to open it.',
    );
  }
  return parse(description, text, directory);
}

function parse<T>(schema: v.GenericSchema<unknown, T>, text: string, directory: string): T {
  const result = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), text);
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw new UserError(
    `The recording ${directory} is damaged: ${[MANIFEST_FILE, v.getDotPath(issue), issue.message].filter(Boolean).join(': ')}.`,
    'Copy it again from where it was made, or run the job again.',
  );
}
