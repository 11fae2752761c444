import { messageOf } from '../../model/user-error';
import { loadAddon } from '../../native/installation';

/** What is not known is empty or 0. */
export interface Place {
  readonly file: string;
  readonly line: number;
  readonly function: string;
}

export interface ModuleIdentity {
  readonly module: string;
  readonly buildId: string;
}

/** Each function rejects, with the cause, if the module is missing or has another build id. */
interface SymbolsAddon {
  /** For each address: its place, then each call that it was inlined through. */
  findPlaces(module: string, buildId: string, addresses: readonly number[]): Promise<Place[][]>;
}

/** The same wherever the file lies, if it has a build id. */
export function moduleKey({ module, buildId }: ModuleIdentity): string {
  return buildId || module;
}

/** Reads binaries through libdw. What goes wrong is reported and gives null. */
export async function readModule<T>(
  { module }: ModuleIdentity,
  report: (problem: string) => void,
  read: (addon: SymbolsAddon) => Promise<T>,
): Promise<T | null> {
  let addon: SymbolsAddon;
  try {
    addon = loadAddon('symbols') as SymbolsAddon;
  } catch (error) {
    report(
      `Source lines and field names need libdw, which did not load (${messageOf(error).split('\n', 1).join('')}). ` +
        'Install the package libdw1 (Debian, Ubuntu) or elfutils-libs (Fedora, RHEL).',
    );
    return null;
  }
  return read(addon).catch((error: unknown) => {
    report(
      `Source lines and field names from ${module} are missing: ${messageOf(error)}. Run the job again to get them.`,
    );
    return null;
  });
}
