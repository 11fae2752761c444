import { openRecording } from '../../extension/recording/recording';
import { record } from './cli';
import { compile } from './programs';

/** Builds and records a program of test/programs, and opens the recording. */
export async function recordProgram(mpi, ranks, source, { args = [], buildFlags = [], ...options } = {}) {
  const job = record(mpi.launch(ranks, compile(source, mpi, buildFlags), ...args), options);
  return { ...job, recording: await openRecording(job.directory) };
}

/** The captures that match `query`, oldest first. `values` holds each one's bytes, read as a `Values` array. */
export async function capturesOf(recording, query = {}, Values = Int32Array) {
  const { captures } = await recording.captures({ limit: Infinity, ...query });
  const withValues = [];
  for (const capture of captures) {
    const values = [...new Values((await recording.payload(capture)).buffer)];
    withValues.push({ ...capture, values, rank: capture.process.rank, call: capture.site.call });
  }
  return withValues;
}

export function sitesOf(process, call) {
  return process.sites.filter(({ site }) => site.call === call);
}
