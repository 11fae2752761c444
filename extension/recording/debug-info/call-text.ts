import { readFile, stat } from 'node:fs/promises';
import * as v from 'valibot';
import { groupBy } from '../../core/collections';
import type { SourceLocation } from '../../core/source';
import { isFortran } from '../../layout/variables/declaration-text';
import { sourceFormOf, type Statement, statementsOf } from './fortran/statements';

/** The source text of a call. Memory alone cannot tell an argument from a stale pointer, nor show a cast. */
export const CALL_TEXT = v.object({ words: v.array(v.string()), reinterprets: v.boolean() });
export type CallText = v.InferOutput<typeof CALL_TEXT>;

const MAX_SOURCE_BYTES = 16 * 1024 * 1024;
const MAX_CALL_LINES = 20;
const FILES_KEPT = 8;
const POINTER_CAST = /(?:\(|reinterpret_cast\s*<)([\w:\s]+)\*[\s*]*[)>]/g;
/** Casts to these only quiet the compiler. */
const UNTYPED = /\b(void|char|MPI_\w+)\b/;
const COUNT_IN_WORDS = /\/\s*sizeof\s*\(\s*(unsigned|int|long|float|double|u?int\d+_t)\b/;

/** The user's source files. The last few stay split into lines, since one file may have thousands of calls. */
export class SourceFiles {
  private readonly recent = new Map<string, readonly string[]>();
  /** Of Fortran files, by their last lines. */
  private readonly statements = new WeakMap<readonly string[], ReadonlyMap<number, readonly Statement[]>>();

  /** The combined text of the calls at these locations. Null if a source file is not on this machine. */
  async callText(places: readonly SourceLocation[]): Promise<CallText | null> {
    let text = '';
    for (const { file, line } of places) {
      const lines = await this.linesOf(file);
      if (!lines) return null;
      text += ` ${statementAt(lines, line, isFortran(file))}`;
    }
    const casts = [...text.matchAll(POINTER_CAST)].filter(([, type = '']) => !UNTYPED.test(type));
    return {
      words: [...new Set(text.match(/[A-Za-z_]\w*/g))],
      reinterprets: casts.length > 0 || COUNT_IN_WORDS.test(text),
    };
  }

  /** The statement at a line, without comments and strings. `producer` tells the form of Fortran source. */
  async statement({ file, line }: SourceLocation, producer: string): Promise<string | null> {
    const lines = await this.linesOf(file);
    if (!lines) return null;
    if (!isFortran(file)) return statementAt(lines, line, false);
    const statements =
      this.statements.get(lines) ??
      groupBy(statementsOf(lines, sourceFormOf(file, producer)), ({ lastLine }) => lastLine);
    this.statements.set(lines, statements);
    return (
      statements
        .get(line)
        ?.map(({ text }) => text)
        .join(';') ?? ''
    );
  }

  private async linesOf(file: string): Promise<readonly string[] | undefined> {
    const lines = this.recent.get(file) ?? (await readLines(file));
    if (!lines) return undefined;
    this.recent.delete(file);
    this.recent.set(file, lines);
    for (const old of [...this.recent.keys()].slice(0, -FILES_KEPT)) this.recent.delete(old);
    return lines;
  }
}

export async function readLines(file: string): Promise<string[] | undefined> {
  const status = await stat(file).catch(() => null);
  if (!status?.isFile() || status.size === 0 || status.size > MAX_SOURCE_BYTES) return undefined;
  return (await readFile(file, 'utf8').catch(() => null))?.split('\n');
}

/** Compilers place a call of several lines on its first (C) or its last (Fortran). */
function statementAt(lines: readonly string[], line: number, fortran: boolean): string {
  const code = (index: number): string =>
    (lines[index] ?? '').slice(0, 1000).replace(fortran ? /!.*/s : /"[^"]*"|\/\/.*|\/\*.*?(\*\/|$)/gs, ' ');
  let [first, last] = [line - 1, line - 1];
  let text = code(first);
  while (last - first < MAX_CALL_LINES) {
    const open = text.split('(').length - text.split(')').length;
    if (open === 0) break;
    text = open > 0 ? `${text} ${code(++last)}` : `${code(--first)} ${text}`;
  }
  return fortran ? text.toLowerCase() : text;
}
