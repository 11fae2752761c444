import type { StackFrame } from '../../core/source';
import { isInterpreter } from './library-code';

/** Through these a script calls C functions, which have their own frames. */
const FOREIGN_CALLS = /\/(_ctypes|_cffi_backend|libffi)[.-][^/]*$/;
/** What a decorator puts around the method, as h5py does to take its lock. */
const DECORATOR = /^_?(wrapper|wrapped|inner)$/;
const PYTHON_NAME = /^(?!__pyx)[\p{L}_][\p{L}\p{N}_]*$/u;

/** The library's function that the user's innermost line called, if that line is Python. */
export function methodOf(stack: readonly StackFrame[]): string | undefined {
  const own = stack.findIndex(({ library, location }) => !library && location);
  if (stack[own]?.address !== null) return undefined;
  const called = stack.slice(0, own).findLast(({ caller }) => caller && !DECORATOR.test(caller));
  if (!called?.caller || FOREIGN_CALLS.test(called.address?.module ?? '')) return undefined;
  if (called.location?.file.startsWith('<frozen importlib')) return 'import';
  return PYTHON_NAME.test(called.caller) ? called.caller : undefined;
}

/** mpi4py's exit handler jumps to `MPI_Finalize`, which leaves only the interpreter on the stack. */
export function isAtPythonsExit([first]: readonly StackFrame[]): boolean {
  return isInterpreter(first?.address?.module ?? '');
}
