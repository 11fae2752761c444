import { callOf } from '../../core/calls';
import type { BufferOrigin, ProgramTypes } from '../../core/program-types';
import { nameRanks } from '../../core/rank-set';
import { callAt } from '../../core/wording';
import type { Occurrence } from './finding-collector';

export const PASS_NO_SECTION =
  'Pass a contiguous array, or the first element with a datatype for the section.';

/**
 * An optimising Fortran compiler copies a small array section to the stack, so the probe sees nothing freed. The
 * buffer of such a call lies in the caller's frame, and in none of its variables.
 */
export async function findTemporary(
  types: ProgramTypes,
  { site, direction, isUnnamedLocal }: BufferOrigin,
  ranks: readonly number[],
): Promise<Occurrence | null> {
  const { form, buffers, family } = callOf(site);
  const position = buffers[direction];
  if (!isUnnamedLocal || form === 'blocking' || position === undefined) return null;
  const argument = (await types.argumentsOf(site))[position];
  // Without a declaration, the debug information may just lack the variables.
  if (!argument?.mayHaveGaps || !(await types.declarationOf(site, position))) return null;
  const isSend = direction === 'send' && family !== 'put' && family !== 'get' && family !== 'file';
  return {
    kind: isSend ? 'buffer-modified' : 'buffer-lifetime',
    severity: 'error',
    variant: direction,
    sites: [site],
    ranks,
    describe: (all) =>
      `${callAt(site)} on ${nameRanks(all)} is given a temporary copy of the section ${argument.name}, which lasts only for that statement. ${PASS_NO_SECTION}`,
  };
}
