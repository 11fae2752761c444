import type { RawFrame, StackFrame } from '../core/source';
import type { SymbolStore } from './symbols';

export async function describeStack(
  frames: readonly RawFrame[],
  symbols: SymbolStore,
): Promise<StackFrame[]> {
  await symbols.resolve([frames]);
  return symbols.stackOf(frames);
}
