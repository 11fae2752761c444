import { constants } from 'node:os';
import type { LaunchBinding } from '../../../launch/binding';
import { wasIgnoredOrBlocked } from '../../../launch/inherited-signals';
import type { OwnJob } from '../../../launch/job';

const KEYS: readonly NodeJS.Signals[] = ['SIGINT', 'SIGQUIT'];
const STOPPING: readonly NodeJS.Signals[] = [...KEYS, 'SIGTERM', 'SIGHUP'];
const FORWARDED: readonly NodeJS.Signals[] = ['SIGUSR1', 'SIGUSR2'];

/**
 * Installs the signal handlers, before the command runs so that no signal is missed. Returns a function that
 * removes them and tells which signal, if any, stopped the job.
 */
export function relaySignals(
  starting: Promise<OwnJob>,
  binding: LaunchBinding,
): () => NodeJS.Signals | undefined {
  const onceStarted = (act: (job: OwnJob) => unknown): void => void starting.then(act, () => undefined);
  let stoppedBy: NodeJS.Signals | undefined;
  const answer = (signal: NodeJS.Signals): void => {
    if (KEYS.includes(signal) && binding.cameFromKeyboard(constants.signals[signal])) {
      onceStarted((job) => job.noteKey(signal));
    } else if (!wasIgnoredOrBlocked(signal)) {
      stoppedBy ??= signal;
      onceStarted((job) => job.stop(signal));
    } else if (signal !== 'SIGHUP') {
      // The command may have set a handler of its own. SIGHUP reaches it without being forwarded.
      onceStarted((job) => job.signal(signal));
    }
  };
  for (const signal of STOPPING) process.on(signal, answer);
  for (const signal of FORWARDED) process.on(signal, () => onceStarted((job) => job.signal(signal)));
  for (const key of KEYS) binding.watchSender(constants.signals[key]);
  return () => {
    for (const signal of STOPPING) process.off(signal, answer);
    return stoppedBy;
  };
}
