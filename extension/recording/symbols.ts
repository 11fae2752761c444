import path from 'node:path';
import * as v from 'valibot';
import type { CodeAddress, CodeSymbol } from '../model/source';
import { moduleKey, readModule, type Place } from './debug-info/addon';
import { isLibraryCode } from './debug-info/library-code';
import { StoredTable } from './debug-info/stored-table';

const SYMBOLS_FILE = 'symbols.json';
const places = v.array(
  v.object({
    file: v.string(),
    line: v.pipe(v.number(), v.safeInteger(), v.minValue(0)),
    function: v.string(),
  }),
);

function keyOf(frame: CodeAddress): string {
  return `${moduleKey(frame)}+${frame.offset.toString(16)}`;
}

/** Turns return addresses into places in the user's source. */
export class SymbolStore {
  private readonly reported = new Set<string>();
  private readonly report = (problem: string): void => void this.reported.add(problem);
  private readonly unreadable = new Set<string>();
  private readonly table: StoredTable<readonly Place[]>;

  private constructor(directory: string) {
    this.table = new StoredTable(path.join(directory, SYMBOLS_FILE), places, this.report);
  }

  static async open(directory: string): Promise<SymbolStore> {
    const store = new SymbolStore(directory);
    await store.table.load();
    return store;
  }

  /** Why some places are missing, each as a cause and its remedy. */
  get problems(): readonly string[] {
    return [...this.reported];
  }

  /** Looks up what `symbolOf` needs for these stacks. It does not fail: see `problems`. */
  async resolve(stacks: readonly (readonly CodeAddress[])[]): Promise<void> {
    // A frame at a time, so that the debug files of libc and the like are opened only when needed.
    let open = stacks;
    for (let depth = 0; open.length > 0; depth++) {
      await this.lookUp(open.flatMap((frames) => frames[depth] ?? []));
      open = open.filter((frames) => {
        const frame = frames[depth];
        return frame !== undefined && !this.userPlace(frame);
      });
    }
    await this.table.save();
  }

  /** The first place in the user's own code, going outwards; failing that, the innermost place. */
  symbolOf(frames: readonly CodeAddress[]): CodeSymbol {
    const frame = frames.find((candidate) => this.userPlace(candidate)) ?? frames[0];
    const place = frame && (this.userPlace(frame) ?? this.placesOf(frame)[0]);
    return {
      location: place?.file && place.line > 0 ? { file: place.file, line: place.line } : null,
      caller: place && place.function !== '' ? place.function : null,
    };
  }

  private placesOf(frame: CodeAddress): readonly Place[] {
    return this.table.get(keyOf(frame)) ?? [{ file: '', line: 0, function: '' }];
  }

  private userPlace(frame: CodeAddress): Place | undefined {
    return this.placesOf(frame).find((place) => !isLibraryCode(frame.module, place));
  }

  private async lookUp(frames: readonly CodeAddress[]): Promise<void> {
    const byModule = new Map<string, Map<number, CodeAddress>>();
    for (const frame of frames) {
      const file = JSON.stringify([frame.module, frame.buildId]);
      // Code made at run time belongs to no module.
      if (!frame.module || this.table.get(keyOf(frame)) || this.unreadable.has(file)) continue;
      byModule.set(file, (byModule.get(file) ?? new Map<number, CodeAddress>()).set(frame.offset, frame));
    }
    for (const [file, byOffset] of byModule) {
      const wanted = [...byOffset.values()];
      const [first] = wanted;
      if (!first) continue;
      // A return address is the instruction after the call, which may belong to the next line.
      const calls = wanted.map(({ offset }) => offset - 1);
      const found = await readModule(first, this.report, (addon) =>
        addon.findPlaces(first.module, first.buildId, calls),
      );
      if (!found) this.unreadable.add(file);
      for (const [index, frame] of wanted.entries()) {
        const tidy = found?.[index]?.map((place) => ({
          ...place,
          file: place.file && path.normalize(place.file),
        }));
        if (tidy) this.table.set(keyOf(frame), tidy);
      }
    }
  }
}
