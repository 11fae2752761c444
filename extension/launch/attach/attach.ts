import path from 'node:path';
import pLimit from 'p-limit';
import { groupBy } from '../../core/collections';
import { messageOf, UserError } from '../../core/user-error';
import { countOf } from '../../core/wording';
import { writeManifest } from '../../recording/manifest';
import { failed, LATE, parseSample, type RawStacks } from '../../recording/stack-samples/raw-stacks';
import { appendSample, type RawSample } from '../../recording/stack-samples/stacks-file';
import { createRecordingFolder, explainFolderFailure } from '../recording-folder';
import { findJob, type FoundJob } from './find-job';
import { askStackReader, HERE, NODES_AT_ONCE } from './node-route';
import type { FoundRank } from './ranks';

const SAMPLES = 8;
/** Not a round number, so that a program that works by the clock is not found at the same point each time. */
const PAUSE_MILLISECONDS = 230;
const SAMPLE_LIMIT_MILLISECONDS = 4000;

export interface AttachOptions {
  readonly pid: number;
  /** A new or empty folder for the recording, given the job's name. */
  readonly directory: (name: string) => string;
  readonly signal?: AbortSignal;
  readonly onProgress?: (text: string) => void;
}

/** Samples the stacks of a running job into a new recording, and returns its folder. The job runs on. */
export async function attachToJob({ pid, signal, onProgress, ...options }: AttachOptions): Promise<string> {
  onProgress?.('Looking for the ranks');
  const job = await findJob(pid, signal);
  const directory = path.resolve(options.directory(job.name));
  const unwritable = (error: unknown): never => {
    throw explainFolderFailure(directory, error);
  };
  const folder = await createRecordingFolder(directory).catch(unwritable);
  try {
    onProgress?.(`Sampling ${countOf(job.ranks.length, 'rank')}`);
    const startedAt = new Date().toISOString();
    const samples = await sample(job, signal);
    const readings = samples.flatMap(({ processes }) => processes);
    if (readings.every(({ failure }) => failure)) {
      const causes = new Set(readings.map(({ failure }) => failure));
      throw new UserError('No stack of the job can be read.', [...causes].join(' '));
    }
    for (const one of samples) await appendSample(directory, one).catch(unwritable);
    const { name, host, problems, process } = job;
    const attached = { host, pid: process.pid, startTicks: process.startTicks, problems };
    const { command, cwd } = process;
    await writeManifest(directory, {
      name,
      command,
      cwd,
      capture: 'sampled',
      hints: [],
      startedAt,
      attached,
    }).catch(unwritable);
  } catch (error) {
    await folder.discard();
    throw error;
  }
  await folder.lock.close();
  return directory;
}

async function sample({ ranks, routes }: FoundJob, signal?: AbortSignal): Promise<RawSample[]> {
  const began = Date.now();
  const found = new Map<FoundRank, RawStacks[]>();
  await pLimit(NODES_AT_ONCE).map(
    groupBy(ranks, ({ host }) => host),
    async ([host, there]) => {
      const words = [
        SAMPLES,
        PAUSE_MILLISECONDS,
        SAMPLE_LIMIT_MILLISECONDS,
        ...there.map(({ process }) => process.pid),
      ];
      const answers = await askStackReader(routes.get(host) ?? HERE, ['read', ...words.map(String)], signal)
        .then((lines) => lines.map(parseSample))
        .catch((error: unknown) =>
          Array.from({ length: SAMPLES }, () => there.map(() => failed(messageOf(error)))),
        );
      there.forEach((rank, at) =>
        found.set(
          rank,
          answers.flatMap((answer) => answer[at] ?? []),
        ),
      );
    },
  );
  signal?.throwIfAborted();
  const step = (Date.now() - began) / (SAMPLES - 1);
  return Array.from({ length: SAMPLES }, (_, index) => ({
    unixMilliseconds: Math.round(began + index * step),
    processes: ranks.map((rank) => ({
      ...{ host: rank.host, pid: rank.process.pid, rank: rank.rank },
      ...(found.get(rank)?.[index] ?? failed(LATE)),
    })),
  }));
}
