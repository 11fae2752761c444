// Finds the lines of a source file again after it was edited.
import { diffArrays } from 'diff';
import { groupBy } from './collections';

/** A diff takes time by the square of this. */
const MAX_CHANGED_LINES = 2000;

export const BYTES_PER_LINE = 3;

/** For each line, 16 bits from all of it, and above them 8 from its head, which an edit of arguments or of a value keeps. */
export function hashLines(text: string): number[] {
  return text
    .trimEnd()
    .split(/\r\n?|\n/)
    .map((line) => {
      // Only visible ASCII counts, so indentation, line ends and the encoding do not.
      const code = line.replace(/[^!-~]/g, '');
      return (hash(code) & 0xffff) | ((hash(code.replace(/[(=].*/, '')) & 0xff) << 16);
    });
}

/** FNV-1a, folded so that the low bits depend on all. */
function hash(text: string): number {
  let sum = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) sum = Math.imul(sum ^ text.charCodeAt(index), 0x01000193);
  return sum ^ (sum >>> 16);
}

const [BLANK] = hashLines('');

export interface MappedLine {
  /** For a removed line, the one that took its place. */
  readonly line: number;
  readonly state: 'same' | 'edited' | 'removed';
}

/** Where each old line is now, by its index. Null if the two texts differ too much to tell. */
export function mapLines(before: number[], after: number[]): MappedLine[] | null {
  const changes = diffArrays(before, after, { maxEditLength: MAX_CHANGED_LINES });
  if (!changes) return null;
  const lines: MappedLine[] = [];
  const [removed, added]: [number[], number[]] = [[], []];
  let next = 0;
  changes.forEach(({ value, ...change }, index) => {
    if (change.added) value.forEach(() => added.push(next++));
    else if (!change.removed) value.forEach(() => lines.push({ line: ++next, state: 'same' }));
    else {
      const following = changes[index + 1];
      for (const offset of pairEdits(value, following?.added ? following.value : [])) {
        removed.push(lines.length);
        const line = Math.min(after.length, next + 1 + (offset ?? 0));
        lines.push({ line, state: offset === undefined ? 'removed' : 'edited' });
      }
    }
  });
  // A diff takes a moved line for one that was removed and another that was added.
  const arrivals = groupBy(added, (index) => after[index]);
  for (const [hash, [from, ...others]] of groupBy(removed, (index) => before[index])) {
    const [to, ...rivals] = arrivals.get(hash) ?? [];
    if (to !== undefined && others.length + rivals.length === 0)
      lines[from] = { line: to + 1, state: 'same' };
  }
  return lines;
}

/** For each old line, the index of the one that replaced it: one with its head, or else the next that is left. */
function pairEdits(old: readonly number[], replacements: readonly number[]): (number | undefined)[] {
  const free = new Map([...replacements.entries()].filter(([, line]) => line !== BLANK));
  const take = (fits: (line: number) => boolean): number | undefined => {
    const [index] = [...free].find(([, line]) => fits(line)) ?? [];
    if (index !== undefined) free.delete(index);
    return index;
  };
  const byHead = old.map((line) => take((other) => other >> 16 === line >> 16));
  return old.map((line, index) => byHead[index] ?? (line === BLANK ? undefined : take(() => true)));
}
