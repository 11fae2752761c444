import { readFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import * as v from 'valibot';
import type { StackFrame } from '../core/crash';
import type { Process } from '../core/job';
import type { CodeAddress } from '../core/source';
import { messageOf, UserError } from '../core/user-error';
import { isLibraryModule, isProbe } from './debug-info/library-code';
import { DYNAMIC_LOADER, loadAddon, NATIVE_DIRECTORY } from './installation';
import { codeAddress } from './metadata/schemas';
import { runOnNode } from './nodes/run-on-node';
import type { SymbolStore } from './symbols';
import { isLocal } from './threads';

interface StacksAddon {
  readStacks(pid: number): Promise<string>;
}

const STACKS = v.pipe(v.string(), v.parseJson(), v.array(v.array(codeAddress)));
const NODE_TIMEOUT_MILLISECONDS = 10_000;
const INSTALL_LIBDW = 'Install the package libdw1 (Debian, Ubuntu) or elfutils-libs (Fedora, RHEL).';

export async function readStacks(
  process: Process,
  symbols: SymbolStore,
  directory: string,
): Promise<StackFrame[][]> {
  const found = await (process.host === hostname() ? walkHere(process) : walkOnNode(process, directory));
  const stacks = [];
  for (const frames of v.parse(STACKS, found)) stacks.push(await describeStack(frames, symbols));
  return stacks;
}

async function walkHere(process: Process): Promise<string> {
  if (!(await isLocal(process))) {
    throw new UserError(
      'The process has ended, or runs in a container.',
      'Run RankScope where the ranks run.',
    );
  }
  return addon()
    .readStacks(process.pid)
    .catch(async (error: unknown) => {
      throw await explainRefusal(process, messageOf(error));
    });
}

async function walkOnNode({ host, pid, silent }: Process, directory: string): Promise<string> {
  if (silent) throw new UserError(`${host} is silent.`, 'Check the node and its link.');
  const command = [DYNAMIC_LOADER, path.join(NATIVE_DIRECTORY, 'rankscope-stacks'), `${pid}`];
  const { stream } = await runOnNode(directory, host, command);
  stream.setTimeout(NODE_TIMEOUT_MILLISECONDS, () => stream.destroy());
  const answer = await text(stream).catch(() => 'no answer');
  if (answer.startsWith('[')) return answer;
  if (!answer) throw new UserError(`Stacks need libdw, which did not load on ${host}.`, INSTALL_LIBDW);
  throw new UserError(
    `The stack cannot be read on ${host} (${answer.trim()}).`,
    'If a debugger is attached, read the stack there.',
  );
}

function addon(): StacksAddon {
  try {
    return loadAddon('symbols') as StacksAddon;
  } catch {
    throw new UserError('Stacks need libdw, which did not load.', INSTALL_LIBDW);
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
