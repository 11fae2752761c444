// Start-up work that must run before anything else loads, so this file is imported first.
import path from 'node:path';
import { launchBinding } from '../launch/binding';
import { wasIgnoredOrBlocked } from '../launch/inherited-signals';
import { NATIVE_DIRECTORY } from '../recording/installation';

// Node resets signals that were ignored when it started, so they are ignored again here.
for (const signal of ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2', 'SIGALRM'] as const) {
  if (wasIgnoredOrBlocked(signal)) process.on(signal, () => undefined);
}

try {
  const command = [path.join(NATIVE_DIRECTORY, 'rankscope'), ...process.argv.slice(2)];
  launchBinding().restartIfMemoryLimited(process.execPath, command);
} catch {
  // A binding that does not load is reported by the subcommand that needs it.
}
