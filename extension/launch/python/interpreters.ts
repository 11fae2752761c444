import path from 'node:path';
import type { Place } from '../environment';
import { isExecutable } from '../files';
import { searchPath } from '../programs';

/** Gives the interpreter that the user has chosen in the editor for a script, if any. */
export type ChosenPython = (script: string) => Promise<string | undefined>;

export interface Interpreters {
  /** `python3`, or the name in the script's first line. */
  readonly name: string;
  /** The one whose path is in the script's first line, if it exists. */
  readonly named: string | undefined;
  readonly candidates: readonly string[];
}

/** The chosen interpreter; then the one in the script's first line, or else those of a virtual environment and PATH. */
export async function interpretersFor(
  text: string,
  place: Place,
  chosen: string | undefined,
): Promise<Interpreters> {
  const inFirstLine = /^#!\s*(\/\S*python[\d.]*)\s/.exec(text)?.[1];
  const named = inFirstLine && (await isExecutable(inFirstLine)) ? inFirstLine : undefined;
  const name = /^#!.*\b(python[\d.]+)/.exec(text)?.[1] ?? 'python3';
  const folders = [...['.venv', 'venv'].map((own) => path.join(place.cwd, own, 'bin')), ...searchPath(place)];
  const files = [
    ...(chosen ? [chosen] : []),
    ...(named ? [named] : folders.map((folder) => path.join(folder, name))),
  ];
  const usable = await Promise.all(files.map(isExecutable));
  return { name, named, candidates: [...new Set(files.filter((_, index) => usable[index]))] };
}
