import { UserError } from '../core/user-error';

const SHELL = 'bash';
// Text with none of these means the same to a shell as its words do.
const SHELL_SYNTAX = /[|&;<>()$`*?[\]{}~#!\n]/;
const PIECE = /'[^']*'|"(?:[^"\\]|\\[^])*"|\\[^]?|[ \t]+|[|&;()\n]|#.*|[^'"\\ \t|&;()\n]+|['"]/gy;
const ONLY_IN_SHELL = /^(\w+\+?=.*|\.|source|cd|exec|export|time|ulimit|umask|set|eval|command|module)$/s;

/** The command for a line as typed in a shell. The shell runs it if it is more than a list of words. */
export function commandFromLine(pasted: string): string[] {
  const line = pasted.replace(/\r\n?/g, '\n').trim().replace(/^\$ +/, '');
  const { commands, plain, unclosed } = parse(line);
  const [words] = commands;
  if (plain && unclosed) {
    throw new UserError(`The command has an unclosed ${unclosed}.`, 'Close the quote, or put \\ before it.');
  }
  if (!words) throw new UserError('The command is empty.', 'Give a line such as: mpirun -n 4 ./solver');
  return plain && !ONLY_IN_SHELL.test(words[0] ?? '') ? words : [SHELL, '-c', line];
}

/** The words of each simple command in shell text, with nothing expanded: good for guesses only. */
export function simpleCommands(text: string): string[][] {
  return parse(text.replaceAll('\r\n', '\n')).commands;
}

/** The line that `commandFromLine` turns back into this command. */
export function formatCommand(command: readonly string[]): string {
  const [program, option, line] = command;
  if (program === SHELL && option === '-c' && line && command.length === 3) return line;
  return command.map(quote).join(' ');
}

export function quote(word: string): string {
  return /^[\p{L}\p{N}_@%+=:,./-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

function parse(text: string): { commands: string[][]; plain: boolean; unclosed: string | undefined } {
  const commands: string[][] = [[]];
  let plain = true;
  let unclosed: string | undefined;
  let word: string | undefined;
  for (const [piece] of text.matchAll(PIECE)) {
    if (piece === '\\\n') continue;
    if (piece === '"' || piece === "'") unclosed ??= piece;
    const quoted = /^['"\\]/.test(piece);
    if (quoted ? /^".*[$`]/s.test(piece) : SHELL_SYNTAX.test(piece)) plain = false;
    if (/^[ \t|&;()\n#]/.test(piece)) {
      if (word !== undefined) commands.at(-1)?.push(word);
      word = undefined;
      if (!/^[ \t]/.test(piece)) commands.push([]);
    } else {
      word = (word ?? '') + (quoted ? unquote(piece) : piece);
    }
  }
  if (word !== undefined) commands.at(-1)?.push(word);
  return { commands: commands.filter((words) => words.length > 0), plain, unclosed };
}

function unquote(piece: string): string {
  if (piece.startsWith('\\')) return piece.slice(1);
  const inner = piece.slice(1, -1);
  return piece.startsWith("'") ? inner : inner.replace(/\\(?:\n|([$`"\\]))/g, '$1');
}
