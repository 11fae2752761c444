import { HOST_ARCHITECTURE } from '../../../core/host-architecture';

const numbered = (prefix: string, count: number): string[] =>
  Array.from({ length: count }, (_, index) => `${prefix}${index}`);

/** gdb's names. */
export const REGISTERS = {
  x86_64: {
    firstArgument: 'rdi',
    shown: [
      ...'rax rbx rcx rdx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 rip eflags mxcsr'.split(' '),
      ...numbered('xmm', 16),
    ],
  },
  aarch64: {
    firstArgument: 'x0',
    shown: [...numbered('x', 31), 'sp', 'pc', 'cpsr', 'fpsr', 'fpcr', ...numbered('v', 32)],
  },
}[HOST_ARCHITECTURE];
