import leven from 'leven';
import type { Analysis } from '../../core/checks/analyser';
import type { Finding, FindingKind } from '../../core/finding';
import { isSuppressed, placesOf, type Suppression } from './suppressions';

const MAX_TYPING_ERRORS = 2;
const KINDS_WITH_NO_PLACE: readonly string[] = ['not-observed', 'launcher-mismatch'];

/** Patterns of paths that can match no file, each with what to write instead. */
const MALFORMED: readonly (readonly [RegExp, string])[] = [
  [/\\/, 'a path has "/" between its folders, and no backslash'],
  [/:|\s\d+$|\(\d+\)$/, 'a place is PATH or PATH:LINE, with one line number'],
  [/^~|\$|(^|\/)\.\.?\/|\/\//, 'give the end of the path, without "..", "~" or variables'],
  [/[?[\]{}]/, 'a path has no wildcards'],
  [/\+0x[\da-f]+\)?$/, 'give the library without an offset'],
  [/\.\w+[,;\s]+\S*\.\w+$|[,;]$/, 'a line takes one path'],
];

/**
 * Reports the lines that suppress nothing because they are mistyped. A correct line that merely has no
 * finding in this job is not reported. `exists` tests a path that is absolute or relative to the suppression
 * file.
 */
export function explainMisses(
  suppressions: readonly Suppression[],
  { findings: joined, kinds }: Analysis,
  exists: (path: string) => boolean,
): string[] {
  const findings = joined.flatMap((finding) => finding.parts ?? finding);
  return suppressions.flatMap((suppression) => {
    if (suppression.path === '' || findings.some((finding) => isSuppressed(finding, [suppression])))
      return [];
    const cause = explainImpossible(suppression, kinds) ?? explainTypo(suppression, findings, exists);
    return cause ? `line ${suppression.writtenOn}: ${cause}` : [];
  });
}

function explainImpossible(
  { kind, path, quoted, line }: Suppression,
  kinds: readonly FindingKind[],
): string | undefined {
  if (KINDS_WITH_NO_PLACE.includes(kind)) return `${kind} has no place, so give the kind alone`;
  if (quoted) return undefined;
  if (kinds.some((other) => other === path.split(/\s/, 1)[0])) return 'a line takes one kind';
  if (line !== null && /\.so(\.\d+)*$/.test(path)) return 'a library has no lines, so give its name alone';
  const [, remedy] = MALFORMED.find(([pattern]) => pattern.test(path)) ?? [];
  return remedy && `"${path}" matches no file; ${remedy}`;
}

function explainTypo(
  { kind, path }: Suppression,
  findings: readonly Finding[],
  exists: (path: string) => boolean,
): string | undefined {
  const typed = path.split('/').filter(Boolean);
  const ofKind = findings.filter((finding) => kind === '*' || kind === finding.kind);
  const files = [...new Set(ofKind.flatMap(placesOf).map(({ file }) => file.normalize()))];
  // Every run of path components as long as the typed path, starting with the one that ends in the file name.
  const candidates = files.flatMap((file) => {
    const parts = file.split('/');
    return parts.map((_, up) => {
      const end = parts.length - up;
      const start = Math.max(0, end - typed.length);
      return { above: parts.slice(0, start).join('/'), parts: parts.slice(start, end), isFolder: up > 0 };
    });
  });
  for (const { above, parts, isFolder } of candidates) {
    const meant = parts.join('/') + (isFolder ? '/' : '');
    if (meant === path || parts.includes('') || !isNear(typed, parts, isFolder)) continue;
    const onlySlash = parts.join('/') === typed.join('/');
    if (onlySlash || !(exists(path) || exists(`${above}/${path}`)))
      return `"${path}" matches no finding's path; did you mean "${meant}"?`;
  }
  return undefined;
}

function isNear(typed: readonly string[], parts: readonly string[], isFolder: boolean): boolean {
  const [written, real] = [typed.join('/').toLowerCase(), parts.join('/').toLowerCase()];
  // Fewer typos are allowed in a short name, since short names all resemble each other.
  if (leven(written, real) <= Math.min(MAX_TYPING_ERRORS, Math.floor(real.length / 4))) return true;
  // The right file in a wrong folder, or without its extension or version.
  return !isFolder && (typed.at(-1) === parts.at(-1) || real.startsWith(`${written}.`));
}
