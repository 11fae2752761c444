import { constants, readFile, rename, truncate, writeFile } from 'node:fs/promises';
import path from 'node:path';
import * as v from 'valibot';
import type { JobDescription } from '../core/job';
import { messageOf, UserError } from '../core/user-error';
import { FORMAT_VERSION, PROCESSES_FOLDER } from '../generated/format';
import { earliestStart } from './earliest-start';

export const MANIFEST_FILE = 'recording.json';
/** The supervisor holds a write lock on this file for as long as the job runs. */
export const JOB_LOCK_FILE = 'job.lock';

/** Room for the end of a job, with its hints and a few hundred pids. */
const END_BYTES = 16 << 10;

const timestamp = v.pipe(v.string(), v.isoTimestamp());
const versioned = v.object({ formatVersion: v.pipe(v.number(), v.integer(), v.minValue(1)) });
const description = v.object({
  name: v.string(),
  command: v.array(v.string()),
  cwd: v.string(),
  capture: v.picklist(['sampled', 'full']),
  startedAt: timestamp,
  hints: v.array(v.string()),
  code: v.optional(v.object({ own: v.array(v.string()), library: v.array(v.string()) })),
  generatedFrom: v.optional(v.number()),
  attached: v.optional(
    v.object({ host: v.string(), pid: v.number(), startTicks: v.number(), problems: v.array(v.string()) }),
  ),
  end: v.optional(
    v.object({
      reason: v.picklist(['exited', 'stopped', 'timeout']),
      exitCode: v.number(),
      endedAt: timestamp,
      stoppedAt: v.optional(timestamp),
      killed: v.optional(v.object({ signal: v.string(), at: timestamp, key: v.optional(v.literal(true)) })),
      orphans: v.optional(v.array(v.number())),
      outlivedBy: v.optional(v.array(v.number())),
      diskFull: v.optional(v.literal(true)),
      outputBytes: v.optional(v.number()),
    }),
  ),
});

export async function writeManifest(directory: string, job: JobDescription): Promise<void> {
  const file = path.join(directory, MANIFEST_FILE);
  const text = textOf(job);
  // Overwrites the reserved draft in place: truncating it first would give up its disk space.
  await writeFile(`${file}.new`, text, { mode: 0o600, flag: constants.O_WRONLY | constants.O_CREAT });
  await truncate(`${file}.new`, Buffer.byteLength(text));
  await rename(`${file}.new`, file);
}

/** Claims the space for the next `writeManifest`, so that the job's end is recorded even on a full disk. */
export async function reserveManifest(directory: string, job: JobDescription): Promise<void> {
  const draft = textOf(job) + ' '.repeat(END_BYTES);
  await writeFile(path.join(directory, `${MANIFEST_FILE}.new`), draft, { mode: 0o600 });
}

/** If the manifest is damaged or missing but ranks have left records, returns what can be read, with `damage` set. */
export async function readManifest(directory: string): Promise<JobDescription> {
  let text: string;
  try {
    text = await readFile(path.join(directory, MANIFEST_FILE), 'utf8');
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    const salvaged = await salvage(directory, {}, missing ? 'it is missing' : messageOf(error));
    if (salvaged) return salvaged;
    throw new UserError(
      `${directory} is not a readable RankScope recording (${messageOf(error)}).`,
      `Give the folder that holds ${MANIFEST_FILE}.`,
    );
  }
  const json = v.safeParse(v.pipe(v.string(), v.parseJson(), v.looseObject({})), text);
  const fields = json.success ? json.output : {};
  const version = v.safeParse(versioned, fields);
  if (version.success && version.output.formatVersion > FORMAT_VERSION) {
    throw new UserError(
      `The recording ${directory} has format version ${version.output.formatVersion}; this RankScope reads up to version ${FORMAT_VERSION}.`,
      'Update RankScope to open it.',
    );
  }
  const whole = v.safeParse(description, fields);
  const issue = (json.issues ?? version.issues ?? whole.issues)?.[0];
  if (!issue) return v.parse(description, fields);
  const fault = [v.getDotPath(issue), issue.message].filter(Boolean).join(': ');
  const salvaged = await salvage(directory, fields, fault);
  if (salvaged) return salvaged;
  throw new UserError(
    `The recording ${directory} is damaged: ${MANIFEST_FILE}: ${fault}.`,
    'Copy it again from where it was made, or run the job again.',
  );
}

/** Undefined unless a rank's record shows that the folder is a recording. */
async function salvage(
  directory: string,
  fields: object,
  damage: string,
): Promise<JobDescription | undefined> {
  const startedAt = await earliestStart(path.join(directory, PROCESSES_FOLDER));
  if (startedAt === undefined) return undefined;
  const { entries } = description;
  const lenient = v.object({
    name: v.fallback(entries.name, path.basename(directory)),
    command: v.fallback(entries.command, []),
    cwd: v.fallback(entries.cwd, directory),
    capture: v.fallback(entries.capture, 'sampled'),
    startedAt: v.fallback(entries.startedAt, startedAt),
    hints: v.fallback(entries.hints, []),
    code: v.fallback(entries.code, undefined),
    generatedFrom: v.fallback(entries.generatedFrom, undefined),
    end: v.fallback(entries.end, undefined),
  });
  return { ...v.parse(lenient, fields), damage };
}

function textOf(job: JobDescription): string {
  return `${JSON.stringify({ formatVersion: FORMAT_VERSION, ...job }, null, 2)}\n`;
}
