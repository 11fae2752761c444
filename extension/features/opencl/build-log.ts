import type { SourceLocation } from '../../core/source';
import type { Build } from './object';

/** One message of a compiler. */
export interface LogEntry {
  readonly severity: 'error' | 'warning';
  readonly message: string;
  /** Null for the text that the program gave the driver; otherwise a file that it includes. */
  readonly file: string | null;
  readonly line: number;
}

/** Clang's `file:2:10: error: text`, and PoCL's `error: file:2:10: text`. */
const ENTRY =
  /^(?:(error|warning): )?([^:]{0,4096}):(\d+):\d+(?: <Spelling=[^>]*>)?: (?:(?:fatal )?(error|warning): )?(.*)$/;
/** The file names that drivers give to source that was passed as a string. */
const OWN_TEXT = /(^|\/)(tempfile_[^/]*|input\.cl|CompileSource|OCL\w+\.cl|program\.cl|<[^/]*>|\d*)$/;

export function readLog(log: string): LogEntry[] {
  return log.split(/\r?\n/).flatMap((text) => {
    const [, early, file = '', line, late, message = ''] = ENTRY.exec(text) ?? [];
    const severity = (early ?? late) as LogEntry['severity'] | undefined;
    return severity
      ? [{ severity, message, file: OWN_TEXT.test(file) ? null : file, line: Number(line) }]
      : [];
  });
}

/** Maps a log entry to a source file and line; null if no known file contains it. */
export function locateEntry(
  { file, line }: Pick<LogEntry, 'file' | 'line'>,
  { files }: Build,
  cwd: string,
): SourceLocation | null {
  if (file !== null)
    return { file: file.startsWith('/') ? file : `${cwd}/${file.replace(/^\.\//, '')}`, line };
  const [part] = files
    .filter(({ firstLine, lines }) => line >= firstLine && line < firstLine + lines)
    .sort((a, b) => b.lines - a.lines);
  return part ? { file: part.path, line: line - part.firstLine + 1 } : null;
}
