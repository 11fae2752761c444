import path from 'node:path';
import { simpleCommands } from './shell-line';

const LAUNCHER = /^(mpirun|mpiexec|orterun|prterun|srun)(\..+)?$/;
const SHELL = /^(ba|da|z|k)?sh$/;
export const PYTHON = /^python[\d.]*$/;
const PREFIX_WORD = /^(\w+=.*|env|exec|time|nohup|nice)$/s;
const SHELL_HOUSEKEEPING = /^(cd|export|source|\.|module|set|ulimit|cat|echo|printf)$/;
const RANK_OPTION = /^--?(n|np|ntasks)$/;
const OPTION_WITH_TWO_VALUES = /^--?(\w*mca|genv|env)$/;
const OPTION_WITH_NO_VALUE =
  /^--?(oversubscribe|nooversubscribe|allow-run-as-root|use-hwthread-cpus|(tag|timestamp)-output|merge-stderr-to-stdout|report-bindings|display-\w+|prepend-rank|print-all-exitcodes|g?env(all|none)|(en|dis)able-[\w-]+|nolocal|pernode|label|exclusive|overlap|unbuffered|pty|quiet|verbose|[lqvu]|)$/;

/** What a command appears to start. It is a guess, used for names and hints and never to change the command. */
export interface LaunchLine {
  readonly launcher: string | undefined;
  readonly launcherOptions: readonly string[];
  readonly ranks: number | undefined;
  /** The program and its arguments. */
  readonly program: readonly string[];
}

export function readLaunchLine(command: readonly string[]): LaunchLine {
  const [first = '', option, text] = command;
  if (!SHELL.test(path.basename(first)) || !/^-\w*c$/.test(option ?? '') || !text) return readWords(command);
  const lines = simpleCommands(text).map(readWords);
  return (
    lines.find(({ launcher }) => launcher) ??
    lines.find(({ program: [name] }) => name && !SHELL_HOUSEKEEPING.test(name)) ??
    readWords(command)
  );
}

/** `solver` for `mpirun -n 4 ./solver in.txt`, `fit.py` for `python3 fit.py`. */
export function jobName(command: readonly string[]): string {
  const { program } = readLaunchLine(command);
  return path.basename(scriptOf(program) ?? program[0] ?? command[0] ?? '');
}

/** The script that an interpreter is given. */
export function scriptOf([interpreter = '', ...words]: readonly string[]): string | undefined {
  const name = path.basename(interpreter);
  if (PYTHON.test(name)) return words.find((word) => word.endsWith('.py'));
  return SHELL.test(name) && !words[0]?.startsWith('-') ? words[0] : undefined;
}

function readWords(words: readonly string[]): LaunchLine {
  const at = words.findIndex((word) => LAUNCHER.test(path.basename(word)));
  if (at < 0) return { launcher: undefined, launcherOptions: [], ranks: undefined, program: bare(words) };
  let ranks: number | undefined;
  let next = at + 1;
  for (let word; (word = words[next])?.startsWith('-');) {
    const [name = '', attached] = word.replace(/^-n(?=\d)/, '-n=').split('=');
    if (RANK_OPTION.test(name)) ranks = Number(attached ?? words[next + 1]) || undefined;
    next +=
      attached !== undefined || OPTION_WITH_NO_VALUE.test(name)
        ? 1
        : OPTION_WITH_TWO_VALUES.test(name)
          ? 3
          : 2;
  }
  return {
    launcher: words[at],
    launcherOptions: words.slice(at + 1, next),
    ranks,
    program: bare(words.slice(next)),
  };
}

function bare(words: readonly string[]): readonly string[] {
  const start = words.findIndex((word) => !PREFIX_WORD.test(word));
  return start < 0 ? [] : words.slice(start);
}
