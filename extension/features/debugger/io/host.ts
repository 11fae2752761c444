import type { Recording } from '../../../core/recording';
import type { Job } from '../../../launch/job';
import type { ChosenPython } from '../../../launch/python/interpreters';
import type { JobRequest } from '../../../launch/request';

/** What the adapter needs from the program that it runs in: the editor, or `rankscope dap`. */
export interface DebugHost {
  /** The folder against which a relative `cwd` or `recording` is resolved. */
  readonly folder: string;
  /** Whether the host shows the job's terminal. If not, the job's output goes to the client as events. */
  readonly showsTerminal: boolean;
  /** A job without the debugger goes on when the client merely goes away, as a window does when it closes. */
  readonly detachesJobs?: boolean;
  readonly chosenPython?: ChosenPython;
  /** The request's `env` has the variables that make the ranks wait for the debugger. */
  startJob(request: JobRequest): Promise<Job>;
  /** The recording as it is now. Asked for about twice a second. */
  readRecording(directory: string): Promise<Recording>;
  /** The message to show for a failure. */
  explain(error: unknown): string;
}
