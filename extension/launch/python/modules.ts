import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { remember } from '../../core/collections';
import { readStart } from '../programs';
import { type Import, importsIn } from './imports';

const SOURCE_BYTES = 1 << 18;
const EXTENSION_MODULE = /^([^.]+)(\.[\w-]+)?\.so$/;

/** Finds modules as Python's import system would, without running any. It reads each file and folder once. */
export class Modules {
  private readonly listings = new Map<string, Promise<ReadonlyMap<string, string>>>();
  private readonly imports = new Map<string, Promise<readonly Import[]>>();

  importsOf(file: string): Promise<readonly Import[]> {
    return remember(this.imports, file, async () =>
      EXTENSION_MODULE.test(path.basename(file)) ? [] : importsIn(await readStart(file, SOURCE_BYTES)),
    );
  }

  /** The files that an import in `file` loads, outermost package first. None if it is not found. */
  async resolve({ level, name }: Import, file: string, roots: readonly string[]): Promise<string[]> {
    for (const root of level === 0 ? roots : [path.resolve(file, '../'.repeat(level))]) {
      const files: string[] = [];
      let folder = root;
      for (const part of level === 0 ? name : ['', ...name]) {
        const inner = path.join(folder, part);
        const listing = await this.modulesIn(folder);
        const isFolder = part === '' || listing.has(`${part}/`);
        const found =
          (isFolder ? (await this.modulesIn(inner)).get('__init__') : undefined) ?? listing.get(part);
        if (found) files.push(found);
        if (!isFolder) break;
        folder = inner;
      }
      if (files.length > 0) return files;
    }
    return [];
  }

  /** The compiled modules of a package, down to its subpackages' own. */
  async compiledIn(folder: string): Promise<string[]> {
    const listing = await this.modulesIn(folder);
    const subfolders = [...listing].flatMap(([name, file]) => (name.endsWith('/') ? [file] : []));
    const listings = [listing, ...(await Promise.all(subfolders.map((each) => this.modulesIn(each))))];
    return listings.flatMap((each) => [...each.values()].filter((file) => file.endsWith('.so')));
  }

  /** Files by module name, and what may be a folder by its name and a slash. */
  private modulesIn(folder: string): Promise<ReadonlyMap<string, string>> {
    return remember(this.listings, folder, async () => {
      const entries = await readdir(folder).catch(() => []);
      return new Map(
        entries.flatMap((entry) => {
          const name = entry.includes('.')
            ? (/^([^.]+)\.py$/.exec(entry) ?? EXTENSION_MODULE.exec(entry))?.[1]
            : `${entry}/`;
          return name === undefined ? [] : [[name, path.join(folder, entry)] as const];
        }),
      );
    });
  }
}
