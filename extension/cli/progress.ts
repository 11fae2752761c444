import { say } from './output';

/**
 * The delay before progress is first shown. A terminal then redraws one line; a log gets lines at doubling
 * intervals.
 */
const FIRST_MS = { terminal: 2000, log: 5000 };
const REDRAW_MS = 250;
const CLEAR_LINE = '\r\x1b[K';

/** Says on standard error what `work` is doing, but only once it has taken long. */
export async function withProgress<T>(work: (onProgress: (text: string) => void) => Promise<T>): Promise<T> {
  const { stderr } = process;
  const redraws = stderr.isTTY && process.env.TERM !== 'dumb';
  const began = performance.now();
  let text = 'Reading the recording';
  let drawn = false as boolean;
  const show = (): void => {
    const elapsed = performance.now() - began;
    const line = `${text} (${Math.round(elapsed / 1000)} s so far; Ctrl+C stops it)`;
    // A line that wraps cannot be redrawn.
    if (redraws) stderr.write(CLEAR_LINE + `rankscope: ${line}`.slice(0, (stderr.columns || Infinity) - 1));
    else say(line);
    drawn = redraws;
    timer = setTimeout(show, redraws ? REDRAW_MS : elapsed);
  };
  let timer = setTimeout(show, redraws ? FIRST_MS.terminal : FIRST_MS.log);
  try {
    return await work((latest) => (text = latest));
  } finally {
    clearTimeout(timer);
    if (drawn) stderr.write(CLEAR_LINE);
  }
}
