import type { CallSite } from './call-site';
import type { CodeAddress, SourceLocation } from './source';

/** NaN is a count that is not known. */
export function formatCount(count: number): string {
  if (Number.isNaN(count)) return '?';
  // The first use of a locale takes longer than loading the whole command.
  return Number.isSafeInteger(count)
    ? `${count}`.replace(/\B(?=(\d{3})+$)/g, ',')
    : count.toLocaleString('en-US');
}

/** `1 call`, `1,017 calls`. */
export function countOf(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

/** `the 7th call`, `the 123,458th call`. */
export function nthCall(number: number): string {
  return Number.isNaN(number) ? 'a call' : `the ${ordinal(number)} call`;
}

export function ordinal(number: number): string {
  const teen = number % 100 >= 11 && number % 100 <= 13;
  return formatCount(number) + ((!teen && ['st', 'nd', 'rd'][(number % 10) - 1]) || 'th');
}

/** The first few distinct names: `a, b, c, d, e and 3 more`. */
export function listSome(names: readonly string[], most = 5): string {
  const distinct = [...new Set(names)];
  const rest = distinct.length - most;
  return distinct.slice(0, most).join(', ') + (rest > 0 ? ` and ${formatCount(rest)} more` : '');
}

/** `2`, or for a scalar within that element `2[5]` or `2 (imag)`. */
export function formatElement(element: number, path: string | null = null): string {
  return formatCount(element) + (!path || path.startsWith('[') ? (path ?? '') : ` (${path})`);
}

export function formatBytes(bytes: number): string {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${units[power] ?? ''}`;
}

export function formatSeconds(seconds: number): string {
  if (seconds < 1e-3) return `${(seconds * 1e6).toFixed(1)} µs`;
  return seconds < 1 ? `${(seconds * 1e3).toFixed(1)} ms` : `${seconds.toFixed(2)} s`;
}

export function baseName(file: string): string {
  return file.slice(file.lastIndexOf('/') + 1);
}

/** `solver.c:9`. */
export function formatLocation({ file, line }: SourceLocation): string {
  return `${baseName(file)}:${line}`;
}

/** `libpetsc.so.3+0x7c69b8`. */
export function formatAddress({ module, offset }: CodeAddress): string {
  return `${baseName(module)}+0x${offset.toString(16)}`;
}

/** The `caller` of a call that the interpreter makes after the script's end. */
export const PYTHONS_EXIT = "Python's exit";

/** `solver.c:9`, or the best that is known without debug information. */
export function placeOf(site: CallSite): string {
  if (site.location) return formatLocation(site.location);
  if (site.caller === PYTHONS_EXIT) return site.caller;
  const [frame] = site.frames;
  const address = frame ? formatAddress(frame) : 'unknown code';
  return site.caller ? `${shortName(site.caller)} (${address})` : address;
}

/** Only the name of a function template begins with one. */
const RETURN_TYPE = /^(?:[\w:]+(?<!\boperator)[*&]* )+(?!const\b)(?=[\w(])/;

/**
 * A C++ function without its return type, parameters and template arguments, which can run to hundreds of
 * characters. Empty for the top level of a Python file.
 */
export function shortName(name: string): string {
  if (/^<[a-z]+>$/.test(name)) return name === '<module>' ? '' : name;
  const short = withoutArguments(name);
  return name.includes('>(') ? short.replace(RETURN_TYPE, '') : short;
}

function withoutArguments(name: string): string {
  const shorter = name.replace(/(?<!operator<?)<[^<>]*>|(?<!operator)\((?!anonymous )[^()]*\)/g, '');
  return shorter === name ? name.replace(/ const$/, '') : withoutArguments(shorter);
}

/** `MPI_Send (solver.c:9)`. */
export function callAt(site: CallSite): string {
  return `${nameOfCall(site)} (${placeOf(site)})`;
}

/** `MPI_Send`, or `allreduce › MPI_Send` where a script called something else. */
export function nameOfCall({ call, method }: Pick<CallSite, 'call' | 'method'>): string {
  if (!method) return call;
  // mpi4py's `Split` is `MPI_Comm_split`, but its `send` is more than `MPI_Send`.
  const isSame =
    /^[A-Z]/.test(method) && call.toLowerCase().replace(/_c$/, '').endsWith(`_${method.toLowerCase()}`);
  return isSame ? call : `${method} › ${call}`;
}
