import { messageOf, UserError } from '../../../core/user-error';
import { loadAddon } from '../../../recording/installation';
import type { EventKind, Otf2Archive, Otf2Event } from '../otf2';

const EVENT_NUMBERS = 8;

interface NativeArchive extends Omit<Otf2Archive, 'writeEvents'> {
  writeEvents(location: number, rows: Float64Array): Promise<void>;
}

interface Addon {
  openLibrary(file: string): Record<EventKind, number>;
  Archive: new (folder: string, name: string, largestGroup: number) => NativeArchive;
}

/** Creates the archive `folder/name.otf2`. */
export type CreateArchive = (folder: string, name: string, largestGroup: number) => Otf2Archive;

/** Throws if this machine cannot write OTF2. */
export function loadOtf2(): CreateArchive {
  const addon = orElse(
    () => loadAddon('otf2') as Addon,
    () => 'This build of RankScope cannot write OTF2.',
    'Install the headers of OTF2 3 (on Debian, libopen-trace-format2-dev) and build it again.',
  );
  const kinds = orElse(
    () => addon.openLibrary(process.env.RANKSCOPE_OTF2_LIBRARY ?? ''),
    (cause) => `Version 3 of the OTF2 library was not found (${cause}).`,
    'Install it (on Debian, libopen-trace-format2-10), load its module, or name its file in RANKSCOPE_OTF2_LIBRARY.',
  );
  return (folder, name, largestGroup) => {
    const archive = new addon.Archive(folder, name, largestGroup);
    return {
      writeEvents: (location, events) => archive.writeEvents(location, rowsOf(events, kinds)),
      closeLocation: (location) => archive.closeLocation(location),
      define: (definitions) => archive.define(definitions),
      describe: (description, complete) => archive.describe(description, complete),
      close: () => archive.close(),
    };
  };
}

function rowsOf(events: readonly Otf2Event[], kinds: Record<EventKind, number>): Float64Array {
  const rows = new Float64Array(events.length * EVENT_NUMBERS);
  events.forEach((event, row) => {
    event.forEach((value, column) => {
      rows[row * EVENT_NUMBERS + column] = typeof value === 'number' ? value : kinds[value];
    });
  });
  return rows;
}

function orElse<T>(action: () => T, explain: (cause: string) => string, remedy: string): T {
  try {
    return action();
  } catch (error) {
    throw new UserError(explain(messageOf(error)), remedy);
  }
}
