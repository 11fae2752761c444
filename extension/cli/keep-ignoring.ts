// Node forgets which signals it was started to ignore. This is imported first, so that it is soon reminded.
import { isShielded } from '../job/inherited-signals';

for (const signal of ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2', 'SIGALRM'] as const) {
  if (isShielded(signal)) process.on(signal, () => undefined);
}
