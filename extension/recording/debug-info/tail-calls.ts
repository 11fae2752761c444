import * as v from 'valibot';
import { remember } from '../../core/collections';
import type { CodeAddress } from '../../core/source';
import { moduleKey, type Binaries, type ModuleIdentity, type ModuleReader } from './binaries';
import { isInterpreter, isLibraryModule } from './library-code';
import { natural } from './schemas';

/** `symbol` is empty for a call through a pointer, and `entry` null where the loader chooses the function. */
const CALLEE = v.object({ symbol: v.string(), name: v.string(), entry: v.nullable(natural) });
const FUNCTION = v.nullable(
  v.object({
    symbol: v.string(),
    entry: natural,
    tailCalls: v.array(v.object({ offset: natural, callee: CALLEE })),
  }),
);
type Callee = v.InferOutput<typeof CALLEE>;
type Definition = NonNullable<v.InferOutput<typeof FUNCTION>> & { readonly module: ModuleIdentity };

/** The tail calls that one search follows. */
const MAX_STEPS = 500;

/** A frame that a tail call has removed. */
export interface LostFrame {
  /** The address after the jump; or one just past the function's start, if only its `name` is known. */
  readonly address: CodeAddress;
  readonly name?: string;
}

/** From the caller inwards. */
interface Chain {
  readonly frames: readonly LostFrame[];
  /** False if it ends in a function that might lead anywhere. */
  readonly arrives: boolean;
}

/** The frame inside a caller's, or the name of the intercepted function if there is none. */
export type Inner = CodeAddress | string;

/** The compiler calls its copies and parts of a function `f.part.0` or `f.cold`. */
function withoutSuffix(symbol: string): string {
  return symbol.replace(/(?<=.)\..*/, '');
}

/** The same for `MPI_Send_c`, `PMPI_Send` and `mpi_send_f08ts_`. */
function standardName(symbol: string): string {
  return symbol.toLowerCase().replace(/^p(?=mpi_)|(_f08(ts)?)?(_c|_large|_cptr)?_*$/g, '');
}

/**
 * Finds the functions that ended by jumping to another, and so left no frame: those between what a call
 * instruction names and what is on the stack.
 */
export class TailCalls {
  private readonly modules = new Map<string, ModuleIdentity>();
  private readonly callees = new Map<string, Promise<Callee | null>>();
  private readonly definitions = new Map<string, Promise<Definition | null>>();

  constructor(private readonly binaries: Binaries) {}

  /** A module in which to look for functions. */
  addModule({ module, buildId }: ModuleIdentity): void {
    if (module && !isLibraryModule(module) && !isInterpreter(module))
      this.modules.set(moduleKey({ module, buildId }), { module, buildId });
  }

  /** Innermost first. Null if the caller's file cannot be read. */
  async between(inner: Inner, outer: CodeAddress): Promise<LostFrame[] | null> {
    const callee = await remember(this.callees, `${moduleKey(outer)} ${outer.offset}`, () =>
      this.binaries.queryQuietly(outer, CALLEE, (reader) => reader.callee(outer.offset)),
    );
    if (!callee) return null;
    const chains = await this.chainsFrom(callee, outer, inner);
    const arriving = chains.filter(({ arrives }) => arrives);
    const certain = sharedFrames(arriving.length > 0 ? arriving : chains);
    const first = chains.every(({ frames }) => frames.length === 0)
      ? null
      : await this.definitionOf(callee, outer, inner);
    // Whichever way it went, it went through the function that the caller names.
    if (first && !certain.start) certain.frames.unshift(nameOnly(first, callee));
    return certain.frames.reverse();
  }

  private async chainsFrom(first: Callee, caller: ModuleIdentity, inner: Inner): Promise<Chain[]> {
    const target = typeof inner === 'string' ? null : await this.functionAt(inner, inner.offset - 1);
    const name = standardName(typeof inner === 'string' ? inner : withoutSuffix(target?.symbol ?? ''));
    const hasAliases = typeof inner === 'string' || isLibraryModule(inner.module);
    const chains: Chain[] = [];
    let steps = 0;
    const follow = async (
      callee: Callee,
      from: ModuleIdentity,
      path: Chain['frames'],
      seen: Definition[],
    ): Promise<void> => {
      if (callee.symbol === '') {
        chains.push({ frames: path, arrives: true });
        return;
      }
      const isNamed =
        withoutSuffix(callee.symbol) === withoutSuffix(target?.symbol ?? '') ||
        (hasAliases && standardName(callee.symbol) === name);
      const found = isNamed ? null : await this.definitionOf(callee, from, inner);
      const isInInner = !!found && typeof inner !== 'string' && moduleKey(found.module) === moduleKey(inner);
      if (isNamed || (isInInner && found.entry === target?.entry))
        chains.push({ frames: path, arrives: true });
      else if (found && !seen.includes(found) && ++steps <= MAX_STEPS) {
        // Without debug information a function lists no tail calls.
        if (found.tailCalls.length === 0 && (path.length === 0 || found.module.module !== from.module))
          chains.push({ frames: [...path, nameOnly(found, callee)], arrives: isInInner });
        for (const { offset, callee: next } of found.tailCalls) {
          // A part of a function has that function's frame.
          const isPart =
            withoutSuffix(next.symbol) === withoutSuffix(found.symbol) && next.symbol !== found.symbol;
          const longer = isPart ? path : [...path, { address: { ...found.module, offset } }];
          await follow(next, found.module, longer, [...seen, found]);
        }
        if (path.length === 0 && chains.length === 0)
          chains.push({ frames: [nameOnly(found, callee)], arrives: false });
      }
    };
    await follow(first, caller, [], []);
    return steps > MAX_STEPS ? [] : chains;
  }

  private async definitionOf(
    callee: Callee,
    caller: ModuleIdentity,
    inner: Inner,
  ): Promise<Definition | null> {
    if (callee.entry !== null) return this.functionAt(caller, callee.entry);
    for (const module of [...(typeof inner === 'string' ? [] : [inner]), caller, ...this.modules.values()]) {
      const found = await this.ask(module, callee.symbol, (reader) => reader.functionNamed(callee.symbol));
      if (found) return found;
    }
    return null;
  }

  private functionAt(module: ModuleIdentity, address: number): Promise<Definition | null> {
    return this.ask(module, address, (reader) => reader.functionAt(address));
  }

  private ask(
    { module, buildId }: ModuleIdentity,
    key: string | number,
    run: (reader: ModuleReader) => Promise<string>,
  ): Promise<Definition | null> {
    return remember(this.definitions, `${moduleKey({ module, buildId })} ${key}`, async () => {
      const found = await this.binaries.queryQuietly({ module, buildId }, FUNCTION, run);
      return found && { ...found, module: { module, buildId } };
    });
  }
}

function nameOnly({ module, entry }: Definition, { name }: Callee): LostFrame {
  return { address: { ...module, offset: entry + 1 }, name };
}

/** The frames with which all chains start and end. `start` says whether they share the first. */
function sharedFrames(chains: readonly Chain[]): { frames: LostFrame[]; start: boolean } {
  const { frames = [] } = chains[0] ?? {};
  const isShared = (index: number): boolean =>
    chains.every((chain) => JSON.stringify(chain.frames.at(index)) === JSON.stringify(frames.at(index)));
  const shortest = Math.min(...chains.map((chain) => chain.frames.length), frames.length);
  let [start, end] = [0, 0];
  while (start < shortest && isShared(start)) start++;
  while (start + end < shortest && isShared(-1 - end)) end++;
  return { frames: [...frames.slice(0, start), ...frames.slice(frames.length - end)], start: start > 0 };
}
