/** One Fortran statement, or one OpenMP directive with its `$`. */
export interface Statement {
  readonly firstLine: number;
  readonly lastLine: number;
  readonly label: string;
  /** Without its label, comments and the contents of strings. */
  readonly text: string;
  /** How many preprocessor conditions precede it. Statements that differ in this may not both be compiled. */
  readonly section: number;
}

export interface SourceForm {
  readonly isFixed: boolean;
  /** In fixed form, the last column that counts. */
  readonly columns: number;
}

/** gfortran notes its options in the debug information. */
export function sourceFormOf(file: string, producer: string): SourceForm {
  const option = [...producer.matchAll(/-f(fixed|free)-form/g)].at(-1)?.[1];
  const length = /-ffixed-line-length-(\w+)/.exec(producer)?.[1] ?? '72';
  return {
    isFixed: option ? option === 'fixed' : /\.(f|for|ftn|fpp)$/i.test(file),
    columns: Number(length) || Infinity,
  };
}

interface SourceLine {
  readonly code: string;
  /** Fixed form marks the line that continues a statement, and free form the line before it. */
  readonly continues: boolean;
}

function fixedLine(line: string, columns: number): SourceLine | null {
  const plain = line
    .replace(/^[c*!]\$(?=[ \t\d])/i, '  ')
    .replace(/^([ \d]{0,5})\t([1-9]?)/, (_, label: string, mark: string) => label.padEnd(5) + (mark || ' '))
    .slice(0, columns);
  if (/^([cd*!]| {0,4}!|\s{6,}!|\s*$)/i.test(plain)) return null;
  const continues = /^ {5}[^ 0]/.test(plain);
  return { code: `${continues ? '' : `${plain.slice(0, 5)} `}${plain.slice(6)}`, continues };
}

function freeLine(line: string): SourceLine | null {
  const code = line.replace(/^\s*!\$(?=[\s&])/, '');
  return /^\s*(!|$)/.test(code) ? null : { code: code.replace(/^\s*&/, ''), continues: false };
}

export function statementsOf(lines: readonly string[], { isFixed, columns }: SourceForm): Statement[] {
  const statements: Statement[] = [];
  let [text, quote, firstLine, lastLine, section, isOpen] = ['', '', 0, 0, 0, false];
  let conditions = 0;
  const finish = (): void => {
    const label = /^\s*(\d*)/.exec(text);
    const rest = text.slice(label?.[0].length).trim();
    if (rest) statements.push({ firstLine, lastLine, label: label?.[1] ?? '', text: rest, section });
    [text, quote] = ['', ''];
  };
  for (const [index, raw] of lines.entries()) {
    const line = raw.trimEnd();
    const directive = (isFixed ? /^[c*!](\$omp[ 0].*)/i : /^\s*!(\$omp\s.*)/i).exec(line)?.[1];
    const source = line.startsWith('#') ? null : isFixed ? fixedLine(line, columns) : freeLine(line);
    if (/^#\s*(if|el|endif)/.test(line)) conditions++;
    if (!source && !directive) continue;
    if (!isOpen && !source?.continues) {
      finish();
      firstLine = index + 1;
    }
    [lastLine, section] = [index + 1, conditions];
    for (const character of source?.code ?? directive ?? '') {
      if (quote) quote = character === quote ? '' : quote;
      else if (character === '!') break;
      else if (character === '"' || character === "'") quote = character;
      else if (character !== ';') text += character;
      else {
        finish();
        firstLine = lastLine;
      }
    }
    isOpen = !isFixed && (quote ? line : text.trimEnd()).endsWith('&');
    if (isOpen && !quote) text = text.trimEnd().slice(0, -1);
  }
  finish();
  return statements;
}
