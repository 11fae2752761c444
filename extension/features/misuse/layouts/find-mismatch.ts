import type { BufferOrigin, BufferVariable } from '../../../core/program-types';
import { isTyped, type TypedVariable } from '../../../layout/variables/variable-memory';
import { compareSizes, compareTypes, type Fault, type Verdict } from './compare';

export interface Mismatch {
  readonly origin: BufferOrigin;
  readonly variable: TypedVariable;
  readonly fault: Fault;
}

/**
 * Several variables may refer to one address, and a pointer may be stale. So there is a mismatch only if a
 * variable that is certainly the argument disagrees with the call, and no variable agrees.
 */
export function findMismatch(origin: BufferOrigin): Mismatch | null {
  const { datatype, count, variables } = origin;
  if (count === 0 || datatype.size === 0) return null;
  const blame = (
    compare: (variable: TypedVariable) => Verdict,
    isCertain: (variable: BufferVariable) => boolean,
  ): Mismatch | null => {
    const verdicts = variables.filter(isTyped).map((variable) => ({ variable, verdict: compare(variable) }));
    if (verdicts.some(({ verdict }) => verdict === 'fits')) return null;
    for (const { variable, verdict } of verdicts) {
      if (typeof verdict !== 'string' && !variable.overlaid && isCertain(variable))
        return { origin, variable, fault: verdict };
    }
    return null;
  };

  const isUntyped = variables.some(
    (variable) => variable.depth === 0 && variable.mention !== 'absent' && !isTyped(variable),
  );
  const ofType = isUntyped
    ? null
    : blame((variable) => compareTypes(variable, datatype, count ?? 1), isArgument);
  if (ofType || count === null) return ofType;
  return blame(
    (variable) => compareSizes(variable, datatype, count),
    (variable) => holdsBuffer(variable, variables),
  );
}

function isArgument({ depth, mention, storage }: BufferVariable): boolean {
  return (
    depth === 0 &&
    (mention === 'named' || (mention === 'unknown' && (storage === 'stack' || storage === 'static')))
  );
}

/**
 * Whether the buffer is certainly in this variable. An unnamed temporary may reuse the stack slot of a variable
 * that is not in use yet.
 */
function holdsBuffer({ storage, mention, depth }: BufferVariable, all: readonly BufferVariable[]): boolean {
  if (storage === 'static') return true;
  if (storage === 'vector') return mention === 'named' || mention === 'reinterpreted';
  return all.some((other) => other.depth === depth && other.mention !== 'absent' && !other.overlaid);
}
