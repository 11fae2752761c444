import * as v from 'valibot';
import { errorName } from '../../core/opencl-constants';
import { formatCount } from '../../core/wording';
import { PROBLEMS } from '../misuse';

/**
 * The empty functions that the probe calls on a finding: see native/probe/core/breaks.h. At the first
 * instruction of each, the first argument points to the text that `describeBreak` reads.
 */
export const BREAK_FUNCTIONS = {
  nan: 'rankscope_break_nan',
  invalidArgument: 'rankscope_break_invalid_argument',
  openclError: 'rankscope_break_opencl_error',
} as const;

const NOTE = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ problem: v.string(), subject: v.string(), value: v.number(), limit: v.number() }),
);

/** Why a rank has stopped in one of those functions, as a sentence. */
export function describeBreak(text: string): string {
  const { success, output } = v.safeParse(NOTE, text);
  if (!success) return 'RankScope has found an error in this call.';
  const { problem, subject, value } = output;
  if (problem === 'opencl') return `${subject} returned ${errorName(value)} (${value}).`;
  if (problem === 'nan') {
    return `A NaN enters ${subject || 'the reduction'} in element ${formatCount(value)} of this rank's input.`;
  }
  const words = PROBLEMS.get(problem)?.describe({
    ...output,
    other: 'an earlier call',
    datatype: () => 'its datatype',
  });
  return `This call ${words ?? 'misuses MPI.'}`;
}
