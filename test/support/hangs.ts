import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { CHECKS } from '../../extension/app/checks';
import { createAnalyser } from '../../extension/core/checks/analyser';
import { openRecording } from '../../extension/recording/recording';
import { CLI } from './cli';
import { newRecording, until } from './processes';
import { JOB_ENVIRONMENT, scratch } from './programs';

/** Starts `rankscope run` and returns at once, so that several jobs can wait at the same time. */
export function begin(command, { flags = [], env = {}, cwd = scratch() } = {}) {
  const directory = newRecording();
  const gate = path.join(cwd, 'go');
  const args = [CLI, 'run', '--out', directory, '--timeout', '100', ...flags, '--', ...command];
  // A launcher that is stopped may not remove its files, so they go where the tests remove them.
  const files = { TMPDIR: cwd, OMPI_MCA_btl_vader_backing_directory: cwd, LATE_UNTIL: gate };
  const host = spawn(process.execPath, args, { cwd, env: { ...JOB_ENVIRONMENT, ...files, ...env } });
  const job = {
    host,
    directory,
    output: '',
    /** Lets a late rank go on. */
    release: () => writeFileSync(gate, ''),
    /** Follows the recording until `condition` holds for its processes. */
    async watchUntil(what, condition) {
      await until(() => existsSync(path.join(directory, 'recording.json')), 'the job has started');
      const recording = await openRecording(directory);
      const holds = async () => condition((await recording.refresh()).processes, recording);
      await until(async () => (await new Promise((wake) => setTimeout(wake, 200)), holds()), what);
      return recording;
    },
    ended: once(host, 'close').then(async ([exitCode]) => {
      const { findings } = await createAnalyser(await openRecording(directory), CHECKS)();
      return { exitCode, findings, output: job.output };
    }),
  };
  for (const stream of [host.stdout, host.stderr]) stream.on('data', (text) => (job.output += text));
  return job;
}

/** Blocked ranks busy-wait, so more jobs than this leave too little processor time to start the next. */
const JOBS_AT_ONCE = 6;

/** Declares one test for each case. The first test starts the cases, which then run in parallel. */
export function sideBySide(cases) {
  const outcomes = [];
  const start = (run, index) => {
    const turn = outcomes[index - JOBS_AT_ONCE] ?? Promise.resolve();
    outcomes.push(turn.then(() => Promise.allSettled([(async () => run())()])));
  };
  Object.keys(cases).forEach((title, index) =>
    it(title, async () => {
      if (outcomes.length === 0) Object.values(cases).forEach(start);
      const [outcome] = await outcomes[index];
      if (outcome.status === 'rejected') throw outcome.reason;
    }),
  );
  after(() => Promise.all(outcomes));
}
