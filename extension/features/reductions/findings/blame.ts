import { callOf } from '../../../core/calls';
import type { Capture } from '../../../core/capture';
import { captureOf } from '../reduction';
import type { Subject } from './subject';

/** The problems that `native/probe/mpi/pending_buffers.cpp` reports. */
const DISTURBANCES = /^(modified|aliased|overlaps-.*)$/;

/**
 * Who caused a wrong result. For `program`, the misuse check already has a finding. `either` is for a nonblocking
 * call: the program may have written to the receive buffer before completion, which cannot be detected.
 */
export function blameFor(subject: Subject): 'library' | 'program' | 'either' {
  const captures = subject.evidence.window.reduction.members.flatMap((member) => captureOf(member) ?? []);
  if (captures.some(wasDisturbed)) return 'program';
  return captures.every(({ site }) => callOf(site).form === 'blocking') || isKnownFault(subject)
    ? 'library'
    : 'either';
}

function wasDisturbed({ process: { facts }, site }: Capture): boolean {
  return facts
    .about('misuse')
    .some(
      (misuse) =>
        DISTURBANCES.test(String(misuse.problem)) &&
        [misuse.site, misuse.other].some((number) => facts.site(Number(number))?.key === site.key),
    );
}

/**
 * Some MPI libraries compare integers with the wrong signedness in MPI_MIN and MPI_MAX, and so pick another input.
 */
function isKnownFault(subject: Subject): boolean {
  const { cell: scalar } = subject.evidence.window;
  if (scalar.kind !== 'scalar' || !['signed', 'unsigned'].includes(scalar.encoding)) return false;
  if (subject.op !== 'MPI_MIN' && subject.op !== 'MPI_MAX') return false;
  const { cell } = subject.evidence;
  const withOtherSign = (value: unknown): bigint =>
    BigInt[scalar.encoding === 'signed' ? 'asUintN' : 'asIntN'](8 * scalar.size, BigInt(String(value)));
  const result = subject.row?.result.at(cell);
  const inputs = subject.sources.map(({ input }) => input.at(cell));
  if (result === undefined || !inputs.includes(result) || inputs.includes(undefined)) return false;
  const picked = withOtherSign(result);
  return inputs
    .map(withOtherSign)
    .every((input) => (subject.op === 'MPI_MAX' ? picked >= input : picked <= input));
}
