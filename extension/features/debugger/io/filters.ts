import { BREAK_FUNCTIONS } from '../breaks';

export interface ExceptionFilter {
  readonly filter: string;
  readonly label: string;
  readonly description: string;
  /** The probe's function to break on, for a problem that the probe itself detects. */
  readonly hook?: string;
}

export const DEADLOCK = 'deadlock';
export const FATAL_SIGNAL = 'signal';

export const EXCEPTION_FILTERS: readonly ExceptionFilter[] = [
  {
    filter: 'nan',
    label: 'First NaN into a reduction',
    description: 'Stop a rank that is about to pass a NaN to a reduction, once for each line.',
    hook: BREAK_FUNCTIONS.nan,
  },
  {
    filter: 'invalid-argument',
    label: 'Invalid argument',
    description: 'Stop a rank before MPI sees a call that it misuses.',
    hook: BREAK_FUNCTIONS.invalidArgument,
  },
  {
    filter: 'opencl-error',
    label: 'OpenCL error',
    description: 'Stop a rank when an OpenCL call has failed.',
    hook: BREAK_FUNCTIONS.openclError,
  },
  { filter: DEADLOCK, label: 'Deadlock', description: 'Stop the ranks of a deadlock once it is certain.' },
  {
    filter: FATAL_SIGNAL,
    label: 'Fatal signal',
    description: 'Stop a rank at SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT or SIGSYS, before it dies.',
  },
];
