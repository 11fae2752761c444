import path from 'node:path';
import { remember } from '../core/collections';
import type { CodeAddress, CodeRules, CodeSymbol, RawFrame, StackFrame } from '../core/source';
import { Binaries, moduleKey } from './debug-info/binaries';
import { isInterpreter, isLibraryCode, isProbe, locationOf } from './debug-info/library-code';
import { isOwnCode, NO_RULES } from './debug-info/own-code';
import { PLACES, type Place } from './debug-info/schemas';
import { StoredTable } from './debug-info/stored-table';

const SYMBOLS_FILE = 'symbols.json';

function keyOf(frame: CodeAddress): string {
  return `${moduleKey(frame)}+${frame.offset.toString(16)}`;
}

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

/** The innermost line of the user's own code. Failing that, the innermost place past any header or run-time. */
export function symbolOfStack(stack: readonly StackFrame[]): CodeSymbol {
  const forwards = ({ address, location, caller }: StackFrame): boolean =>
    address !== null &&
    isLibraryCode(address.module, { file: '', line: 0, ...location, function: caller ?? '' });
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
  private readonly frames = new Map<string, readonly StackFrame[]>();
  private readonly table: StoredTable<readonly Place[]>;

  private constructor(
    directory: string,
    private readonly rules: CodeRules,
  ) {
    this.table = new StoredTable(path.join(directory, SYMBOLS_FILE), PLACES, this.report);
  }

  static async open(directory: string, rules = NO_RULES): Promise<SymbolStore> {
    const store = new SymbolStore(directory, rules);
    await store.table.load();
    return store;
  }

  /** Why some places are missing, each as a cause and its remedy. */
  get problems(): readonly string[] {
    return [...this.reported];
  }

  /** Looks up what `stackOf` needs for these stacks. It does not fail: see `problems`. */
  async resolve(stacks: readonly (readonly RawFrame[])[]): Promise<void> {
    for (const frames of stacks) {
      for (const frame of shownFrames(frames)) {
        if (isNative(frame) && !this.table.get(keyOf(frame))) await this.lookUp(frame);
      }
    }
    await this.table.save();
  }

  /** Innermost first, with a frame for each inlined call. */
  stackOf(frames: readonly RawFrame[]): StackFrame[] {
    const stack = shownFrames(frames).flatMap((frame) =>
      isNative(frame) ? this.framesAt(frame) : [this.toFrame(null, frame)],
    );
    // What calls `main` is the same in every program.
    const main = stack.findLastIndex(({ caller, address }) => address && caller === 'main');
    return main < 0 ? stack : stack.slice(0, main + 1);
  }

  symbolOf(frames: readonly RawFrame[]): CodeSymbol {
    return symbolOfStack(this.stackOf(frames));
  }

  /** Paths share most of their frames. */
  private framesAt(address: CodeAddress): readonly StackFrame[] {
    const places = this.table.get(keyOf(address));
    if (!places) return [this.toFrame(address, { file: '', line: 0, function: '' })];
    return remember(this.frames, `${address.module} ${keyOf(address)}`, () =>
      places.map((place) => this.toFrame(address, place)),
    );
  }

  private toFrame(address: CodeAddress | null, place: Place): StackFrame {
    return {
      address,
      location: locationOf(place),
      caller: place.function || null,
      library: !isOwnCode(address && address.module, place, this.rules),
    };
  }

  private async lookUp(frame: CodeAddress): Promise<void> {
    const places = await this.binaries.query(frame, PLACES, (reader) => reader.places(frame.offset));
    if (places) this.table.set(keyOf(frame), places);
  }
}
