import { callOf } from '../../../core/calls';
import type { Capture } from '../../../core/capture';
import { isSigned } from '../../../layout/scalars';
import { captureOf } from '../reduction';
import type { FindingContext } from './context';

/** The problems that `native/probe/mpi/pending_buffers.cpp` reports. */
const BUFFER_MISUSE = /^(modified|aliased|overlaps-.*)$/;

/**
 * Who caused a wrong result. For `program`, the misuse check already has a finding. `either` is for a nonblocking
 * call: the program may have written to the receive buffer before completion, which cannot be detected.
 */
export function blameFor(context: FindingContext): 'library' | 'program' | 'either' {
  const captures = context.evidence.chunk.reduction.members.flatMap((member) => captureOf(member) ?? []);
  if (captures.some(hasBufferMisuse)) return 'program';
  return captures.every(({ site }) => callOf(site).form === 'blocking') || isKnownFault(context)
    ? 'library'
    : 'either';
}

function hasBufferMisuse({ process: { metadata }, site }: Capture): boolean {
  return metadata
    .about('misuse')
    .some(
      (misuse) =>
        BUFFER_MISUSE.test(String(misuse.problem)) &&
        [misuse.site, misuse.other].some((number) => metadata.site(Number(number))?.key === site.key),
    );
}

/**
 * Some MPI libraries compare integers with the wrong signedness in MPI_MIN and MPI_MAX, and so pick another input.
 */
function isKnownFault(context: FindingContext): boolean {
  const { cell: scalar } = context.evidence.chunk;
  if (scalar.kind !== 'scalar' || !['signed', 'unsigned', 'char'].includes(scalar.encoding)) return false;
  if (context.op !== 'MPI_MIN' && context.op !== 'MPI_MAX') return false;
  const { cell } = context.evidence;
  const withOtherSign = (value: unknown): bigint =>
    BigInt[isSigned(scalar) ? 'asUintN' : 'asIntN'](8 * scalar.size, BigInt(String(value)));
  const result = context.row?.result.at(cell);
  const inputs = context.sources.map(({ input }) => input.at(cell));
  if (result === undefined || !inputs.includes(result) || inputs.includes(undefined)) return false;
  const picked = withOtherSign(result);
  return inputs
    .map(withOtherSign)
    .every((input) => (context.op === 'MPI_MAX' ? picked >= input : picked <= input));
}
