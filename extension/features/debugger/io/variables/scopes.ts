import type { Frame } from '../frame';
import { text, tuples } from '../mi/values';
import { type Container, Variable } from './variable';

const REGISTERS = 'rax rbx rcx rdx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 rip eflags mxcsr'.split(' ');
/** Compiler-generated variables: a range's iterator, a Fortran string's length or an array's bounds. */
const ARTIFICIAL = /^(__for_|__PRETTY_FUNCTION__$|__func__$)|\./;

class Scope implements Container {
  constructor(
    readonly frame: Frame,
    private readonly names: () => Promise<string[]>,
  ) {}

  async children(): Promise<Variable[]> {
    return Promise.all((await this.names()).map((name) => this.child(name)));
  }

  child(name: string): Promise<Variable> {
    return Variable.orError(this.frame, name, name);
  }
}

export function localsOf(frame: Frame): Container {
  return new Scope(frame, async () => {
    const listed = tuples(await frame.command('-stack-list-variables', '--no-values'), 'variables');
    // A shadowed variable is left out, since its name evaluates to the inner one.
    const names = new Set(listed.map((variable) => text(variable, 'name')));
    return [...names].filter((name) => !ARTIFICIAL.test(name) && !(frame.isFortran && name.startsWith('_')));
  });
}

export function registersOf(frame: Frame): Container {
  const vectors = Array.from({ length: 16 }, (_, index) => `xmm${index}`);
  return new Scope(frame, () => Promise.resolve([...REGISTERS, ...vectors].map((name) => `$${name}`)));
}
