import path from 'node:path';
import { remember } from '../../core/collections';
import type { Place } from '../environment';
import { findAsync } from '../files';
import type { MpiLibrary } from '../mpi-library';
import { outputOf } from '../tool';
import type { Import } from './imports';
import { type ChosenPython, interpretersFor } from './interpreters';
import { Modules } from './modules';

/** For one script's own modules, and for each installed module that they import. */
const MAX_FOLLOWED_FILES = 300;
const INSTALLED = /^(.*\/(?:site|dist)-packages\/[^/]+)/;
const STANDARD_LIBRARY = /\/python3[\d.]*t?(\.zip|\/lib-dynload)?$/;
const PRINT_PATH = 'import sys; print(*sys.path, sep="\\n")';

export interface Uses {
  readonly mpi: boolean;
  readonly opencl: boolean;
  /** The MPI that a binary or a compiled module is linked with. */
  readonly mpiLibrary?: MpiLibrary;
}

const NOTHING: Uses = { mpi: false, opencl: false };
const BINDINGS = new Map([
  ['mpi4py', { mpi: true, opencl: false }],
  ['pyopencl', { mpi: false, opencl: true }],
]);

/** Finds out whether scripts use MPI or OpenCL through the modules that they import. It runs none of them. */
export class ScriptSearch {
  private readonly modules = new Modules();
  private readonly paths = new Map<string, Promise<string[] | undefined>>();
  private readonly installed = new Map<string, Promise<Uses>>();
  private readonly linked = new Map<string, Promise<Uses>>();

  constructor(
    private readonly place: Place,
    private readonly usesOfBinary: (file: string) => Promise<Uses>,
    private readonly chosenPython?: ChosenPython,
  ) {}

  /** Goes by the first interpreter, unless that lacks a module through which a later one has MPI or OpenCL. */
  async examine(script: string, text: string): Promise<Uses & { readonly interpreter?: string }> {
    const { candidates } = await interpretersFor(text, this.place, await this.chosenPython?.(script));
    const first = await findAsync(candidates, async (file) => (await this.pathOf(file)) !== undefined);
    if (!first) return NOTHING;
    const { uses, missing } = await this.follow(script, first);
    const better = await findAsync(candidates.slice(candidates.indexOf(first) + 1), async (other) => {
      const roots = missing.length > 0 ? await this.pathOf(other) : undefined;
      const found = await Promise.all(missing.map((each) => this.usesOfInstalled(each, roots ?? [])));
      return found.some(({ mpi, opencl }) => mpi || opencl);
    });
    return better
      ? { ...(await this.follow(script, better)).uses, interpreter: better }
      : { ...uses, interpreter: first };
  }

  /** Where the interpreter looks for modules, apart from its standard library. */
  private pathOf(interpreter: string): Promise<string[] | undefined> {
    return remember(this.paths, interpreter, async () => {
      const folders = (await outputOf(interpreter, ['-c', PRINT_PATH], this.place))?.split('\n');
      return folders?.filter((folder) => path.isAbsolute(folder) && !STANDARD_LIBRARY.test(folder));
    });
  }

  /** In the user's own modules every import counts, even one inside a function. */
  private async follow(script: string, interpreter: string): Promise<{ uses: Uses; missing: Import[] }> {
    const [folder, installedRoots] = [path.dirname(script), (await this.pathOf(interpreter)) ?? []];
    // Scripts often add one of the last three to `sys.path`.
    const roots = [
      folder,
      ...installedRoots,
      path.dirname(folder),
      this.place.cwd,
      path.join(this.place.cwd, 'src'),
    ];
    let uses = NOTHING;
    const missing: Import[] = [];
    const files = new Set([script]);
    for (const file of files) {
      if (file.endsWith('.so')) uses = either(uses, await this.linksOf(file));
      for (const each of await this.modules.importsOf(file)) {
        const found = await this.modules.resolve(each, file, roots);
        if (found.length === 0 && each.always && each.level === 0) missing.push(each);
        if (INSTALLED.test(found[0] ?? ''))
          uses = either(uses, await this.usesOfInstalled(each, installedRoots));
        else if (files.size < MAX_FOLLOWED_FILES) for (const own of found) files.add(own);
      }
    }
    return { uses, missing };
  }

  /** Many packages import mpi4py only on request, so here only what is always imported counts. */
  private async usesOfInstalled(imported: Import, roots: readonly string[]): Promise<Uses> {
    const start = await this.modules.resolve(imported, '/', roots);
    return remember(this.installed, [...start, ...roots].join('\n'), async () => {
      let uses = NOTHING;
      const files = new Set(start);
      for (const file of files) {
        const top = INSTALLED.exec(file)?.[1] ?? file;
        const binding = BINDINGS.get(path.basename(top));
        uses = either(uses, binding ?? (await this.linksOf(top)));
        if (uses.mpi) break;
        for (const each of binding ? [] : await this.modules.importsOf(file)) {
          if (!each.always || files.size >= MAX_FOLLOWED_FILES) continue;
          for (const found of await this.modules.resolve(each, file, roots)) files.add(found);
        }
      }
      return uses;
    });
  }

  /** What a compiled module is linked with. For a package, one of its modules stands for all. */
  private linksOf(module: string): Promise<Uses> {
    return remember(this.linked, module, async () => {
      const compiled = module.endsWith('.so') ? [module] : await this.modules.compiledIn(module);
      // Debian's h5py has a serial and a parallel build side by side.
      const sample = compiled.find((file) => /(\b|_)mpi/i.test(path.relative(module, file))) ?? compiled[0];
      return sample === undefined ? NOTHING : this.usesOfBinary(sample);
    });
  }
}

function either(a: Uses, b: Uses): Uses {
  return { mpi: a.mpi || b.mpi, opencl: a.opencl || b.opencl, mpiLibrary: a.mpiLibrary ?? b.mpiLibrary };
}
