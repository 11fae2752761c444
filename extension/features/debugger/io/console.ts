import { parseRankSet } from '../../../core/debugging';
import { nameRanks } from '../../../core/rank-set';
import { UserError } from '../../../core/user-error';
import type { Debuggee } from './debuggee';

/** Matches any of the gdb commands and their abbreviations. `|` marks the shortest form. */
function anyOf(commands: string): RegExp {
  const forms = commands.split(' ').map((command) => {
    const [stem = '', rest = ''] = command.split('|');
    return stem + Array.from(rest).reduceRight((inner, letter) => `(?:${letter}${inner})?`, '');
  });
  return new RegExp(`^(?:${forms.join('|')})(?![\\w-])`);
}

/** Commands that run or detach a rank, after which the adapter would not know its state. */
const EXECUTION_COMMANDS = anyOf(
  'c cont|inue fg n next ni nexti s step si stepi fin|ish u unt|il adv|ance j ju|mp r ru|n start starti ret|urn ' +
    'sig|nal k|ill det|ach at|tach disc|onnect q|uit exi|t interr|upt tar|get',
);
/** Commands that read more lines, and would consume the adapter's next commands. */
const MULTILINE_COMMANDS =
  /^(?:(?:define|document|commands|if|while|pi|python-interactive|ed|edit)(?![\w-])|(?:py|python|shell|!|compile\b.*)$)/;

const HELP = `An expression is evaluated in the selected frame. Besides:
-exec COMMAND   runs a gdb command there, as in -exec info line
-focus RANKS    makes continue, pause and step act on all, one, or a set such as 0,4-7
-input TEXT     writes a line to the job's standard input`;

/** Runs a line of the debug console and returns its output, or undefined if the line is an expression. */
export async function runConsoleLine(
  debuggee: Debuggee,
  line: string,
  frameId: number,
): Promise<string | undefined> {
  const [, word, rest = ''] = /^\s*-(exec|focus|input|help)(?:\s(.*))?$/s.exec(line) ?? [];
  if (word === 'exec') return runGdbCommand(debuggee, rest.trim(), frameId);
  if (word === 'focus') return setFocus(debuggee, rest.trim());
  if (word !== 'input') return word && HELP;
  if (!debuggee.input)
    throw new UserError('This session did not start the job.', 'Type where it was started.');
  debuggee.input(`${rest}\n`);
  return '';
}

async function runGdbCommand(debuggee: Debuggee, command: string, frameId: number): Promise<string> {
  if (EXECUTION_COMMANDS.test(command)) {
    throw new UserError(
      `"${command}" would move a rank behind the session's back.`,
      "Use the debugger's own controls.",
    );
  }
  if (MULTILINE_COMMANDS.test(command) || command.includes('\n')) {
    throw new UserError(
      'The console takes commands of one line.',
      'Put the others in a file, and use -exec source FILE.',
    );
  }
  const frame = await debuggee.frameOrFirst(frameId);
  return (await frame.commandWithCalls('-interpreter-exec', 'console', command)).printed.trimEnd();
}

function setFocus(debuggee: Debuggee, choice: string): string {
  if (choice === 'all' || choice === 'one') {
    debuggee.setFocus({ kind: choice });
    return `Continue, pause and step act on ${choice === 'all' ? 'all ranks' : 'the selected rank'}.`;
  }
  const ranks = parseRankSet(choice);
  debuggee.setFocus({ kind: 'set', ranks });
  return `Continue, pause and step act on ${nameRanks(ranks)}.`;
}
