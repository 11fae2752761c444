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

    'out-of-range': invalid(
      ({ subject, value, limit }) =>
        `has ${subject} ${value}, but ${limit > 0 ? `only 0 to ${limit - 1} exist` : 'there is none'}.`,
    ),
    'group-rank': invalid(
      ({ value, limit }) =>
        `names rank ${value}, but the group ${limit === 0 ? 'is empty' : `has only ${limit === 1 ? 'rank 0' : `ranks 0 to ${limit - 1}`}`}.`,
    ),
    'repeated-rank': invalid(({ value }) => `names rank ${value} twice.`),
    'zero-stride': invalid(() => 'has a range of ranks with stride 0.'),
    'not-a-subgroup': invalid(
      ({ value }) => `has a group with world rank ${value}, which is not in its communicator.`,
    ),
    color: invalid(({ value }) => `has color ${value}. To leave a rank out, pass MPI_UNDEFINED.`),
    'wrong-communicator': invalid(({ subject }) => `needs ${subject}, and is given the other kind.`),
    'no-topology': invalid(({ subject }) => `has a communicator without a ${subject}topology.`),
    'too-many-ranks': invalid(
      ({ subject, value, limit }) =>
        `asks for a ${subject} of ${countOf(value, 'process', 'processes')}, but the communicator has only ${formatCount(limit)}.`,
    ),
    'off-grid': invalid(
      ({ value, limit }) => `has coordinate ${value} in a dimension of length ${limit} that is not periodic.`,
    ),
    'falling-index': invalid(
      ({ value, limit }) =>
        `has ${value} after ${limit} in its index, which must be the running total of the nodes' degrees.`,
    ),
    indivisible: invalid(
      ({ value, limit }) =>
        `cannot arrange ${countOf(limit, 'process', 'processes')} in dimensions whose given lengths multiply to ` +
        `${formatCount(value)}. Set those that it is to choose to 0.`,
    ),

    'null-file': invalid(
      () =>
        'has a null file: it is closed, or MPI_File_open failed. File calls return their errors and do not abort.',
    ),
    'access-mode': invalid(() => 'needs exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR.'),
    'mode-conflict': invalid(({ subject }) => `has both ${subject}, which exclude each other.`),
    'file-mode': invalid(
      ({ subject, other }) => `is not allowed on a file that ${other} opened with ${subject}.`,
    ),
    whence: invalid(
      ({ value }) => `has whence ${value}, which is none of MPI_SEEK_SET, MPI_SEEK_CUR and MPI_SEEK_END.`,
    ),
    filetype: invalid(
      ({ value, limit }) =>
        `has a filetype of ${countOf(value, 'byte')}, which is not made of its etype of ${formatCount(limit)}.`,
    ),
    'part-of-etype': invalid(
      ({ value, limit, other }) =>
        `moves ${countOf(value, 'byte')}, which is not a whole number of the ${limit}-byte etypes of ${other}.`,
    ),
    'split-open': outOfOrder(
      ({ other }) => `comes before the end of the split collective that ${other} began.`,
    ),
    'no-split': outOfOrder(() => 'ends a split collective that has not begun.'),

    'not-persistent': invalid(({ other }) => `starts the request of ${other}, which is not persistent.`),
    'still-active': outOfOrder(
      ({ other }) => `starts the request of ${other} again before a wait or test has completed it.`,
    ),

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
      ({ subject, value }) =>
        subject === 'file'
          ? `opened ${countOf(value, subject)} that the program never closed.`
          : `made ${countOf(value, subject)} that the program never freed.`,
      'info',
    ),
  }),
);
