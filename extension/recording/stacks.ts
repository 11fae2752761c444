import type { StackFrame } from '../core/crash';
import type { CodeAddress } from '../core/source';
import { isLibraryModule, isProbe } from './debug-info/library-code';
import type { SymbolStore } from './symbols';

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
