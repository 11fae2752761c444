import { startJob } from '../../extension/launch/job';
import { newRecording, until } from './processes';
import { JOB_ENVIRONMENT, scratch } from './programs';

/** Starts a job as the editor does. */
export async function inTerminal(command, options = {}) {
  const job = await startJob({
    command,
    cwd: scratch(),
    env: JOB_ENVIRONMENT,
    capture: 'sampled',
    directory: newRecording(),
    timeoutSeconds: 100,
    streams: { terminal: { columns: 91, rows: 17 } },
    ...options,
  });
  let output = '';
  job.terminal.onOutput((text) => (output += text));
  const shows = (pattern) => until(() => pattern.test(output), `the terminal shows ${pattern}`);
  return { job, shows, output: () => output };
}
