import * as v from 'valibot';
import { isLibrarySource } from '../../../../recording/debug-info/library-code';
import type { Frame } from '../frame';
import { text, tuple, tuples } from '../mi/values';
import { REGISTERS } from '../registers';
import { type Container, Variable } from './variable';

/** Compiler-generated variables: a range's iterator, a Fortran string's length or an array's bounds. */
const ARTIFICIAL = /^(__for_|__PRETTY_FUNCTION__$|__func__$)|\./;
/** Modules of MPI and of the compiler. */
const LIBRARY_MODULE = /^(p?mpi(_\w+)?|omp_lib\w*|iso_\w+|ieee_\w+|__\w+)$/;
const GLOBALS = v.array(v.object({ name: v.string(), expression: v.string(), file: v.string() }));

interface Named {
  readonly name: string;
  /** If it differs from the name. */
  readonly expression?: string;
}

class Scope implements Container {
  constructor(
    readonly frame: Frame,
    private readonly list: () => Promise<Named[]>,
  ) {}

  async children(): Promise<Variable[]> {
    return Promise.all((await this.list()).map((named) => this.read(named)));
  }

  async child(name: string): Promise<Variable | undefined> {
    const named = (await this.list()).find((one) => one.name === name);
    return named && this.read(named);
  }

  private read({ name, expression = name }: Named): Promise<Variable> {
    return Variable.orError(this.frame, expression, name);
  }
}

export function localsOf(frame: Frame): Container {
  return new Scope(frame, async () => {
    const listed = tuples(await frame.command('-stack-list-variables', '--no-values'), 'variables');
    // A shadowed variable is left out, since its name evaluates to the inner one.
    const names = new Set(listed.map((variable) => text(variable, 'name')));
    return [...names]
      .filter((name) => !ARTIFICIAL.test(name) && !(frame.isFortran && name.startsWith('_')))
      .map((name) => ({ name }));
  });
}

/** The variables outside functions that the frame's source file defines or uses. */
export function globalsOf(frame: Frame): Container {
  return new Scope(frame, async () => {
    frame.rank.gdb.python.require('Listing globals');
    const own = (await frame.python(GLOBALS, 'globals_of_file')).filter(({ file }) => !isLibrarySource(file));
    return sortedByName(own);
  });
}

/** A Fortran program's modules, each with its variables. */
export function modulesOf(frame: Frame): Container {
  const namesIn = async (...command: [string, ...string[]]): Promise<Named[]> => {
    const files = tuples(tuple(await frame.command(...command), 'symbols'), 'debug');
    return sortedByName(
      files.flatMap((file) => tuples(file, 'symbols').map((one) => ({ name: text(one, 'name') }))),
    );
  };
  const moduleNamed = (module: string): Variable => {
    const variables = new Scope(frame, async () =>
      (await namesIn('-symbol-info-variables', '--name', `^${module}::[a-z]`)).map(({ name }) => ({
        name: name.slice(`${module}::`.length),
        expression: name,
      })),
    );
    return Variable.group(module, 'module', variables);
  };
  return {
    frame,
    child: (name) => Promise.resolve(moduleNamed(name)),
    children: async () =>
      (await namesIn('-symbol-info-modules')).flatMap(({ name }) =>
        LIBRARY_MODULE.test(name) ? [] : moduleNamed(name),
      ),
  };
}

function sortedByName(all: readonly Named[]): Named[] {
  return [...new Map(all.map((one) => [one.name, one])).values()].sort((a, b) =>
    a.name.localeCompare(b.name),
  );
}

export function registersOf(frame: Frame): Container {
  return new Scope(frame, () => Promise.resolve(REGISTERS.shown.map((name) => ({ name: `$${name}` }))));
}
