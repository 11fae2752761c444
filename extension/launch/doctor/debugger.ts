import { readFile } from 'node:fs/promises';
import type { Place } from '../environment';
import { outputOf } from '../tool';
import type { DoctorOutcome } from './result';

const OLDEST_GDB = 10;

/** Yama's limit on tracing; 0 on a kernel without it. */
export async function ptraceScope(): Promise<number> {
  return Number(await readFile('/proc/sys/kernel/yama/ptrace_scope', 'utf8').catch(() => ''));
}

/** Never an error, since all but debugging works without gdb. */
export async function examineDebugger(place: Place): Promise<DoctorOutcome> {
  const warn = (detail: string, remedy: string): DoctorOutcome => ({ status: 'warning', detail, remedy });
  const version = (await outputOf('gdb', ['--version'], place))?.split('\n', 1).join('');
  if (!version) return warn('Not installed, so jobs cannot be debugged.', 'Install it: the package is gdb.');
  if (Number(/\) \D*(\d+)\./.exec(version)?.[1]) < OLDEST_GDB) {
    return warn(`${version} is too old to debug jobs with.`, `Install gdb ${OLDEST_GDB} or later.`);
  }
  if ((await outputOf('gdb', ['-nx', '-batch', '-ex', 'python pass'], place)) === undefined) {
    return warn(
      `${version} has no Python, which breakpoint conditions and pretty printers need.`,
      'Install the package gdb, not gdb-minimal.',
    );
  }
  const scope = await ptraceScope();
  if (scope > 2 || (scope === 2 && process.getuid?.() !== 0)) {
    return warn(
      `Debugging is forbidden: kernel.yama.ptrace_scope is ${scope}.`,
      'An administrator can set it to 1.',
    );
  }
  return { status: 'ok', detail: `${version}, with Python.` };
}
