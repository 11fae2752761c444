import type { Finding, FindingKind } from '../../core/finding';
import type { SourceLocation } from '../../core/source';
import { baseName } from '../../core/wording';

export const SUPPRESSIONS_FILE = '.rankscope-suppress';

/** One line of the file: `KIND [PATH[:LINE]]`. */
export interface Suppression {
  /** `*` for any. */
  readonly kind: FindingKind;
  /** The end of a file's path, or a folder on it if this ends in a slash. Empty for anywhere. */
  readonly path: string;
  /** The path is in quotes, so none of its characters is a slip. */
  readonly quoted: boolean;
  readonly line: number | null;
  /** The line number in the suppression file. */
  readonly writtenOn: number;
}

/** A line that cannot be understood suppresses nothing, and is named in `faults`. */
export function parseSuppressions(
  text: string,
  kinds: readonly FindingKind[],
): { suppressions: Suppression[]; faults: string[] } {
  const suppressions: Suppression[] = [];
  const faults: string[] = [];
  text.split(/\r\n?|\n/).forEach((written, index) => {
    const entry = written.trim();
    if (entry === '' || entry.startsWith('#')) return;
    const [word = ''] = entry.split(/\s/, 1);
    const kind = [...kinds, '*'].find((known) => known === word.toLowerCase());
    const { place, quoted } = readPlace(entry.slice(word.length).trim());
    const [, path = place, line] = /^(.*):(\d+):?$/.exec(place) ?? [];
    if (!kind) faults.push(`line ${index + 1}: "${word}" is not a kind of finding`);
    else if (!quoted && path.includes('*'))
      faults.push(`line ${index + 1}: a path has no wildcards, but may be a folder such as "vendor/"`);
    else if (line !== undefined && (path === '' || Number(line) === 0))
      faults.push(`line ${index + 1}: a place is PATH or PATH:LINE, and lines count from 1`);
    else
      suppressions.push({
        kind,
        path: path.replace(/^\.\//, '').normalize(),
        quoted,
        line: line ? Number(line) : null,
        writtenOn: index + 1,
      });
  });
  return { suppressions, faults };
}

/** Quotes count only at the start, so `it's/a.c` needs none. Within them a quote is doubled, and `#` is no comment. */
function readPlace(text: string): { place: string; quoted: boolean } {
  const [whole = '', quote, inside = ''] = /^(["'])((?:(?!\1).|\1\1)*)\1/.exec(text) ?? [];
  const rest = text
    .slice(whole.length)
    .replace(/(^|\s)#.*/, '')
    .trimEnd();
  return {
    place: quote ? inside.replaceAll(quote + quote, quote) + rest : rest,
    quoted: quote !== undefined,
  };
}

/** The line that suppresses a finding, for the suppression file in `folder`. */
export function suppressionFor({ kind, module, locations: [place] }: Finding, folder: string): string {
  const file = place?.file ?? module;
  if (!file) return kind;
  const path = place && file.startsWith(`${folder}/`) ? file.slice(folder.length + 1) : baseName(file);
  const written = /^[\p{L}\p{N}_./+-]+$/u.test(path) ? path : `"${path.replaceAll('"', '""')}"`;
  return `${kind} ${written}${place ? `:${place.line}` : ''}`;
}

/** Its lines, and the libraries through which its call was made. */
export function placesOf({ locations, module, stacks = [] }: Finding): SourceLocation[] {
  const inner = stacks.flatMap(({ frames }) => {
    const own = frames.findIndex(({ library, location }) => location && !library);
    return frames.slice(0, own < 0 ? 1 : own);
  });
  const modules = [module, ...inner.map(({ address, library }) => library && address?.module)];
  return [
    ...locations,
    ...inner.flatMap(({ location }) => location ?? []),
    ...modules.flatMap((file) => (file ? [{ file, line: NaN }] : [])),
  ];
}

export function isSuppressed(finding: Finding, suppressions: readonly Suppression[]): boolean {
  const places = placesOf(finding);
  // A caller counts only by its line, since nearly every path starts in the file of `main`.
  const callers = (finding.stacks ?? []).flatMap(({ frames }) =>
    frames.flatMap(({ location }) => location ?? []),
  );
  return suppressions.some(
    (suppression) =>
      (suppression.kind === '*' || suppression.kind === finding.kind) &&
      (suppression.path === '' ||
        [...places, ...(suppression.line === null ? [] : callers)].some((place) =>
          covers(suppression, place),
        )),
  );
}

/** A joined finding comes apart if only some of its parts are suppressed, so that no line hides another kind. */
export function applySuppressions(
  all: readonly Finding[],
  suppressions: readonly Suppression[],
): { findings: Finding[]; suppressed: Finding[] } {
  const isHidden = (finding: Finding): boolean =>
    (finding.parts ?? [finding]).some((part) => isSuppressed(part, suppressions));
  const apart = all.flatMap((finding) =>
    finding.parts && isHidden(finding) && !finding.parts.every(isHidden) ? finding.parts : finding,
  );
  return { findings: apart.filter((finding) => !isHidden(finding)), suppressed: apart.filter(isHidden) };
}

function covers({ path, line }: Suppression, location: SourceLocation): boolean {
  const file = `/${location.file}`.normalize();
  const part = path.startsWith('/') ? path : `/${path}`;
  return (
    (path.endsWith('/') ? file.includes(part) : file.endsWith(part)) &&
    (line === null || line === location.line)
  );
}
