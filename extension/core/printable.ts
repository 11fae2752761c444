/** Control characters but the tab, line separators, and the marks that reorder text. */
const UNPRINTABLE = /[^\P{Cc}\t]|[\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** A name from a job must not start a line of its own or drive a terminal. This writes `\n` and `\u001b` instead. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, escape);
}

/** The same for text that may have several lines. Its escapes are also JSON's, so JSON keeps its value. */
export function printableLines(text: string): string {
  return text.replace(UNPRINTABLE, (character) => (character === '\n' ? character : escape(character)));
}

function escape(character: string): string {
  if (character === '\n') return '\\n';
  return character === '\r' ? '\\r' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Notifications and SARIF viewers turn `[text](target)` into a link, which a name from a job must not become. */
export function withoutLinks(text: string): string {
  return text.replaceAll('](', '] (');
}
