import type { FindingKind, Severity } from '../../core/finding';
import { countOf, formatCount } from '../../core/wording';

/** The details in the probe's report. See `Misuse` in native/probe/mpi/misuse.h. */
export interface ProblemDetails {
  readonly subject: string;
  readonly value: number;
  readonly limit: number;
  /** The other call involved, in words. */
  readonly other: string;
  /** The name of the datatype whose number is `value`. */
  readonly datatype: () => string;
}

interface Problem {
  readonly kind: FindingKind;
  readonly severity: Severity;
  /** What follows "MPI_Send (solver.c:9) on rank 0". */
  readonly describe: (details: ProblemDetails) => string;
}

const problem = (
  kind: FindingKind,
  describe: Problem['describe'],
  severity: Severity = 'error',
): Problem => ({
  kind,
  severity,
  describe,
});
const invalid = (describe: Problem['describe']): Problem => problem('invalid-argument', describe);
const outOfOrder = (describe: Problem['describe']): Problem => problem('call-order', describe);

export const PROBLEMS = new Map<string, Problem>(
  Object.entries({
    rank: invalid(
      ({ subject, value, limit }) =>
        `has ${subject} ${value}, but the communicator has only ${limit === 1 ? 'rank 0' : `ranks 0 to ${limit - 1}`}.`,
    ),
    tag: invalid(
      ({ value, limit }) => `has tag ${value}, but tags run from 0 to ${formatCount(limit)} (MPI_TAG_UB).`,
    ),
    negative: invalid(({ subject, value }) => `has a negative ${subject} (${value}).`),
    'not-positive': invalid(({ subject, value }) => `has ${subject} ${value}, which must be positive.`),
    'null-pointer': invalid(({ subject }) => `has a null pointer for its ${subject}.`),
    'null-buffer': invalid(
      ({ subject, value }) => `has a null pointer for its ${subject} buffer of ${countOf(value, 'byte')}.`,
    ),
    'null-handle': invalid(({ subject }) => `has a null ${subject}.`),
    'freed-handle': invalid(({ subject, other }) => `uses the ${subject} that ${other} has freed.`),
    uncommitted: invalid(({ other }) => `uses the datatype from ${other} before MPI_Type_commit.`),
    operator: invalid(({ subject, datatype }) =>
      ['MPI_REPLACE', 'MPI_NO_OP'].includes(subject)
        ? `reduces with ${subject}, which is only for one-sided calls.`
        : `applies ${subject} to ${datatype()}, for which it is not defined.`,
    ),
    'false-assertion': invalid(({ other }) => `asserts MPI_MODE_NOPRECEDE, but has to complete ${other}.`),

    'before-init': outOfOrder(() => 'comes before MPI_Init.'),
    'second-init': outOfOrder(() => 'initialises MPI a second time.'),
    'after-finalize': outOfOrder(() => 'comes after MPI_Finalize.'),
    'outside-epoch': outOfOrder(
      () => 'accesses a window outside an epoch. Open one with MPI_Win_fence, MPI_Win_start or MPI_Win_lock.',
    ),
    'no-epoch-to-end': outOfOrder(({ subject }) => `ends an epoch that no ${subject} has begun.`),
    'epoch-open': outOfOrder(
      ({ subject, other }) => `comes while the epoch of ${other} is open. End it with ${subject} first.`,
    ),

    'does-not-fit': problem(
      'truncation',
      ({ subject, value, limit }) =>
        `moves ${countOf(value, 'byte')}, but its ${subject} count and datatype have room for only ${formatCount(limit)}.`,
    ),
    aliased: problem(
      'buffer-overlap',
      () =>
        'has send and receive buffers that overlap. Use separate ones, MPI_IN_PLACE or MPI_Sendrecv_replace.',
    ),
    'overlaps-itself': problem(
      'buffer-overlap',
      () => 'receives into the same bytes twice: entries of its datatype, or its displacements, overlap.',
    ),
    'overlaps-receive': problem(
      'buffer-overlap',
      ({ subject, other }) =>
        `has a ${subject} buffer that overlaps the one that ${other} is still receiving into.`,
    ),
    // Only a warning, since the program often knows by other means that the send has completed.
    'overlaps-send': problem(
      'buffer-overlap',
      ({ other }) => `receives into the buffer of ${other} before that send has been waited for.`,
      'warning',
    ),
    modified: problem(
      'buffer-modified',
      ({ other }) => `had its send buffer changed or freed before ${other} completed it.`,
    ),
    // Only a note, since a program may leave the cleanup to MPI_Finalize.
    leak: problem(
      'resource-leak',
      ({ subject, value }) => `made ${countOf(value, subject)} that the program never freed.`,
      'info',
    ),
  }),
);
