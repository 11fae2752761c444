import { readFile } from 'node:fs/promises';
import type { StackFrame } from '../model/crash';
import type { Process } from '../model/job';
import type { CodeAddress } from '../model/source';
import { messageOf, UserError } from '../model/user-error';
import { loadAddon } from '../native/installation';
import { isLibraryModule, isProbe } from './debug-info/library-code';
import type { SymbolStore } from './symbols';
import { isLocal } from './threads';

interface StacksAddon {
  readStacks(pid: number): Promise<readonly { readonly frames: readonly CodeAddress[] }[]>;
}

export async function readStacks(process: Process, symbols: SymbolStore): Promise<StackFrame[][]> {
  if (!(await isLocal(process))) {
    throw new UserError(
      'The process has ended, or runs on another machine.',
      'Stacks are read on this one only.',
    );
  }
  const threads = await addon()
    .readStacks(process.pid)
    .catch(async (error: unknown) => {
      throw await explainRefusal(process, messageOf(error));
    });
  const stacks = [];
  for (const { frames } of threads) stacks.push(await describeStack(frames, symbols));
  return stacks;
}

function addon(): StacksAddon {
  try {
    return loadAddon('symbols') as StacksAddon;
  } catch {
    throw new UserError(
      'Stacks need libdw, which did not load.',
      'Install the package libdw1 (Debian, Ubuntu) or elfutils-libs (Fedora, RHEL).',
    );
  }
}

async function explainRefusal({ pid }: Process, cause: string): Promise<UserError> {
  const status = await readFile(`/proc/${pid}/status`, 'utf8').catch(() => '');
  if (/^TracerPid:\s*[1-9]/m.test(status)) {
    return new UserError('A debugger is attached.', 'Read the stack there, or detach it.');
  }
  if (!/not permitted|denied/i.test(cause))
    return new UserError(`The stack cannot be read (${cause}).`, 'Try again.');
  return new UserError(
    'This system does not let RankScope trace the process.',
    'Start the job from this window, or allow ptrace: "sysctl kernel.yama.ptrace_scope=0", and in a container ' +
      '"--cap-add SYS_PTRACE".',
  );
}

/** Without the probe's own frames. */
export async function describeStack(
  addresses: readonly CodeAddress[],
  symbols: SymbolStore,
): Promise<StackFrame[]> {
  const frames = addresses.filter(({ module }) => !isProbe(module));
  await symbols.resolve(frames.map((frame) => [frame]));
  return frames.map((address) => ({
    address,
    ...symbols.symbolOf([address]),
    library: !address.module || isLibraryModule(address.module),
  }));
}
