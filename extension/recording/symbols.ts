import path from 'node:path';
import * as v from 'valibot';
import { groupBy, memoized, remember } from '../core/collections';
import type { CodeAddress, CodeRules, CodeSymbol, RawFrame, StackFrame } from '../core/source';
import { isFortran } from '../layout/variables/declaration-text';
import { Binaries, moduleKey, type ModuleIdentity } from './debug-info/binaries';
import { FortranCallLines } from './debug-info/fortran/call-lines';
import { isInterpreter, isLibraryCode, isProbe, locationOf } from './debug-info/library-code';
import { isOwnCode, NO_RULES } from './debug-info/own-code';
import { natural, PLACES, type Place } from './debug-info/schemas';
import { StoredTable } from './debug-info/stored-table';
import { TailCalls, type Inner } from './debug-info/tail-calls';
import { mpiRoleOf } from './mpi-files';
import type { SourceStore } from './sources';

const SYMBOLS_FILE = 'symbols.json';
/** The places of frames that tail calls have removed come with their addresses. */
const STORED_PLACES = v.array(
  v.object({
    ...PLACES.item.entries,
    address: v.optional(v.object({ module: v.string(), buildId: v.string(), offset: natural })),
  }),
);
type StoredPlaces = Readonly<v.InferOutput<typeof STORED_PLACES>>;

// Call paths share the objects of most of their frames.
const keyOf = memoized((frame: CodeAddress) => `${moduleKey(frame)}+${frame.offset.toString(16)}`);
/** Tells apart two copies of one module. */
const keyWithPathOf = memoized((frame: CodeAddress) => `${frame.module} ${keyOf(frame)}`);
const keysInside = memoized<CodeAddress, Map<string, string>>(() => new Map());

export function isNative(frame: RawFrame): frame is CodeAddress {
  return 'module' in frame;
}

/** Without the probe's frames, and without the interpreter's where those of the script stand for them. */
function shownFrames(frames: readonly RawFrame[]): RawFrame[] {
  const hasScript = !frames.every(isNative);
  return frames.filter(
    (frame) => !isNative(frame) || !(isProbe(frame.module) || (hasScript && isInterpreter(frame.module))),
  );
}

/** What each frame has called, where a tail call may lie between. `call` is the intercepted function. */
function innerFrames(frames: readonly RawFrame[], call?: string): Map<RawFrame, Inner> {
  const inners = new Map<RawFrame, Inner>();
  let inner: Inner | undefined = call;
  for (const frame of frames) {
    if (isNative(frame) && isProbe(frame.module)) continue;
    if (inner && isNative(frame)) inners.set(frame, inner);
    inner = isNative(frame) && !isInterpreter(frame.module) ? frame : undefined;
  }
  return inners;
}

function keyBetween(inner: Inner, outer: CodeAddress): string {
  const name = typeof inner === 'string' ? inner : keyOf(inner);
  return remember(keysInside(outer), name, () => `${keyOf(outer)} ${name}`);
}

/** The innermost line of the user's own code. Failing that, the innermost place past any header or run-time. */
export function symbolOfStack(stack: readonly StackFrame[]): CodeSymbol {
  const forwards = ({ address, location, caller }: StackFrame): boolean =>
    address
      ? isLibraryCode(address.module, { file: '', line: 0, ...location, function: caller ?? '' })
      : location?.file.startsWith('<frozen ') === true;
  const { location = null, caller = null } =
    stack.find((frame) => frame.location && !frame.library) ??
    stack.find((frame) => frame.location && !forwards(frame)) ??
    stack.find((frame) => !forwards(frame)) ??
    stack[0] ??
    {};
  return { location, caller };
}

/** Resolves return addresses to locations in the user's source. */
export class SymbolStore {
  private readonly reported = new Set<string>();
  private readonly report = (problem: string): void => void this.reported.add(problem);
  private readonly binaries = new Binaries(this.report);
  private readonly fortranLines = new FortranCallLines(this.binaries);
  private readonly tailCalls = new TailCalls(this.binaries);
  private readonly frames = new Map<string, readonly StackFrame[]>();
  private readonly table: StoredTable<StoredPlaces>;

  private constructor(
    directory: string,
    private readonly rules: CodeRules,
    private readonly sources?: SourceStore,
  ) {
    this.table = new StoredTable(path.join(directory, SYMBOLS_FILE), STORED_PLACES, this.report);
  }

  static async open(directory: string, rules = NO_RULES, sources?: SourceStore): Promise<SymbolStore> {
    const store = new SymbolStore(directory, rules, sources);
    await store.table.load();
    return store;
  }

  /** Why some places are missing, each as a cause and its remedy. */
  get problems(): readonly string[] {
    return [...this.reported];
  }

  /** Makes known a module that may be on no stack, since all of its functions end in tail calls. */
  addModule(module: ModuleIdentity): void {
    this.tailCalls.addModule(module);
  }

  /**
   * Looks up what `stackOf` needs for these stacks, and the function that each has called, if that is known. It
   * does not fail: see `problems`.
   */
  async resolve(stacks: readonly (readonly RawFrame[])[], calls: readonly string[] = []): Promise<void> {
    await this.lookUp([...new Set(stacks.flatMap(shownFrames))].filter(isNative));
    await this.lookUpTailCalls(stacks, calls);
    for (const [index, frames] of stacks.entries()) {
      for (const { location, library, address } of this.stackOf(frames, calls[index])) {
        if (location && !library && !this.sources?.files.has(location.file))
          await this.sources?.note(location.file, address?.module);
      }
    }
    await this.table.save();
    await this.sources?.save();
  }

  /** Innermost first, with a frame for each inlined call and each tail call. */
  stackOf(frames: readonly RawFrame[], call?: string): StackFrame[] {
    const inners = innerFrames(frames, call);
    const stack = shownFrames(frames).flatMap((frame) =>
      isNative(frame)
        ? [...this.framesBetween(inners.get(frame), frame), ...this.framesAt(frame)]
        : [this.toFrame(null, frame)],
    );
    // What calls `main` is the same in every program.
    const main = stack.findLastIndex(({ caller, address }) => address && caller === 'main');
    // A Fortran program's is the compiler's own, and has no line.
    const isCompilers = !stack[main]?.location && isFortran(stack[main - 1]?.location?.file ?? '');
    return main < 0 ? stack : stack.slice(0, isCompilers ? main : main + 1);
  }

  symbolOf(frames: readonly RawFrame[]): CodeSymbol {
    return symbolOfStack(this.stackOf(frames));
  }

  /** Paths share most of their frames. */
  private framesAt(address: CodeAddress): readonly StackFrame[] {
    const places = this.table.get(keyOf(address));
    if (!places) return [this.toFrame(address, { file: '', line: 0, function: '' })];
    return remember(this.frames, keyWithPathOf(address), () =>
      places.map((place) => this.toFrame(address, place)),
    );
  }

  private framesBetween(inner: Inner | undefined, outer: CodeAddress): readonly StackFrame[] {
    const key = inner ? keyBetween(inner, outer) : '';
    const places = this.table.get(key);
    if (!places?.length) return [];
    return remember(this.frames, key, () =>
      places.map((place) => this.toFrame(place.address ?? outer, place)),
    );
  }

  private toFrame(address: CodeAddress | null, place: Place): StackFrame {
    const mpi = address && mpiRoleOf(address.module);
    return {
      address,
      location: locationOf(place),
      caller: place.function || null,
      library: !isOwnCode(address && address.module, place, this.rules),
      ...(mpi && { mpi }),
    };
  }

  /** A module is asked all at once, which is far cheaper than one question after another. */
  private async lookUp(frames: readonly CodeAddress[]): Promise<void> {
    for (const inModule of groupBy(frames, ({ module }) => module).values()) {
      const unknown = groupBy(
        inModule.filter((frame) => !this.table.get(keyOf(frame))),
        keyOf,
      );
      const answers = await Promise.all(
        [...unknown.values()].map(async ([frame]) => ({
          frame,
          places: await this.binaries.query(frame, PLACES, (reader) => reader.places(frame.offset)),
        })),
      );
      for (const { frame, places } of answers)
        if (places) this.table.set(keyOf(frame), await this.fortranLines.correct(frame, places));
    }
  }

  private async lookUpTailCalls(
    stacks: readonly (readonly RawFrame[])[],
    calls: readonly string[],
  ): Promise<void> {
    const unknown = new Map<string, readonly [Inner, CodeAddress]>();
    for (const [index, frames] of stacks.entries()) {
      const inners = innerFrames(frames, calls[index]);
      for (const frame of shownFrames(frames).filter(isNative)) {
        // What a library without debug information calls is its own affair.
        const isOpaque = !this.table.get(keyOf(frame))?.[0]?.file && /\.so(\.|$)/.test(frame.module);
        const inner = isOpaque ? undefined : inners.get(frame);
        if (inner && !this.table.get(keyBetween(inner, frame)))
          unknown.set(keyBetween(inner, frame), [inner, frame]);
      }
    }
    const answers = await Promise.all(
      [...unknown].map(async ([key, pair]) => ({ key, lost: await this.tailCalls.between(...pair) })),
    );
    await this.lookUp(answers.flatMap(({ lost }) => lost ?? []).map(({ address }) => address));
    for (const { key, lost } of answers) {
      const found = lost?.flatMap(({ address, name }) => {
        const places = this.table.get(keyOf(address)) ?? [];
        const known =
          name === undefined ? places : [{ file: places.at(-1)?.file ?? '', line: 0, function: name }];
        return known.map((place) => ({ ...place, address }));
      });
      if (found) this.table.set(key, found);
    }
  }
}
