import path from 'node:path';
import type { CodeAddress, CodeSymbol } from '../core/source';
import { Binaries, moduleKey } from './debug-info/binaries';
import { isLibraryCode, locationOf } from './debug-info/library-code';
import { PLACES, type Place } from './debug-info/schemas';
import { StoredTable } from './debug-info/stored-table';

const SYMBOLS_FILE = 'symbols.json';

function keyOf(frame: CodeAddress): string {
  return `${moduleKey(frame)}+${frame.offset.toString(16)}`;
}

/** Resolves return addresses to locations in the user's source. */
export class SymbolStore {
  private readonly reported = new Set<string>();
  private readonly report = (problem: string): void => void this.reported.add(problem);
  private readonly binaries = new Binaries(this.report);
  private readonly table: StoredTable<readonly Place[]>;

  private constructor(directory: string) {
    this.table = new StoredTable(path.join(directory, SYMBOLS_FILE), PLACES, this.report);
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
    for (const frames of stacks) {
      // Stop at the user's code, so that the debug files of libc and the like are not opened.
      for (const frame of frames) {
        if (!this.table.get(keyOf(frame))) await this.lookUp(frame);
        if (this.userPlace(frame)) break;
      }
    }
    await this.table.save();
  }

  /** The first place in the user's own code, going outwards; failing that, the innermost place. */
  symbolOf(frames: readonly CodeAddress[]): CodeSymbol {
    const frame = frames.find((candidate) => this.userPlace(candidate)) ?? frames[0];
    const place = frame && (this.userPlace(frame) ?? this.placesOf(frame)[0]);
    return {
      location: place ? locationOf(place) : null,
      caller: place && place.function !== '' ? place.function : null,
    };
  }

  private placesOf(frame: CodeAddress): readonly Place[] {
    return this.table.get(keyOf(frame)) ?? [{ file: '', line: 0, function: '' }];
  }

  private userPlace(frame: CodeAddress): Place | undefined {
    return this.placesOf(frame).find((place) => !isLibraryCode(frame.module, place));
  }

  private async lookUp(frame: CodeAddress): Promise<void> {
    const places = await this.binaries.query(frame, PLACES, (reader) => reader.places(frame.offset));
    if (places) this.table.set(keyOf(frame), places);
  }
}
