import { messageOf, UserError } from '../core/user-error';
import { loadAddon } from '../recording/installation';

/** The addon's functions for launching a job. Numbers are file descriptors unless named otherwise. */
export interface LaunchBinding {
  spawnSupervisor(request: {
    supervisor: readonly string[];
    cwd: string;
    command: readonly string[];
    environment: readonly string[];
    lock: number;
    terminal: number | undefined;
  }): { pid: number; control: number };
  reapSupervisor(pid: number): Promise<void>;
  openTerminal(): { host: number; job: number };
  resizeTerminal(host: number, columns: number, rows: number): void;
  lockJob(file: number): void;
  isJobLocked(file: number): boolean;
  /** Starts recording who sends this signal, so that its listeners can call `cameFromKeyboard`. */
  watchSender(signalNumber: number): void;
  cameFromKeyboard(signalNumber: number): boolean;
  /** Under a low `ulimit -v`, replaces this process with the installed `command`, unless that has started it. */
  restartIfMemoryLimited(node: string, command: readonly string[]): void;
  /**
   * Makes a crash of this process wait for the job and exit with its code, or with `codeForSuccess` if that is 0.
   * A timeout of 0 stands for no time limit.
   */
  waitForJobOnCrash(timeoutSeconds: number, codeForSuccess: number): void;
  setExitCodeOnCrash(exitCode: number): void;
}

export const REINSTALL = 'Install RankScope again; in a checkout, run "npm run build".';

export function launchBinding(): LaunchBinding {
  try {
    return (loadAddon('rankscope') as { launch: LaunchBinding }).launch;
  } catch (error) {
    const [cause] = messageOf(error).split('\n');
    throw new UserError(`RankScope's native binding does not load (${cause ?? ''}).`, REINSTALL);
  }
}
