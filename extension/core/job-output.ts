/* eslint-disable no-control-regex -- a terminal's output is made of them */
import { printableLines } from './printable';
import { formatBytes } from './wording';

/** What a job wrote to its terminal. */
export interface JobOutput {
  /** One character for each byte, since a label may stand in the middle of a UTF-8 sequence. */
  readonly bytes: string;
  /** How many bytes are missing after these. */
  readonly leftOut: number;
}

/** What Hydra is asked to put before each piece of a rank's output. A terminal shows nothing for it. */
export const RANK_MARK_PATTERN = '\x1b_R%r\x1b\\';
const RANK_MARK = /\x1b_R(?<rank>\d+)\x1b\\/g;
const UNFINISHED_MARK = /\x1b(_(R\d*\x1b?)?)?$/;

/** How each launcher labels output with its rank, when the user asks it to. */
export const LABELS = {
  openMpi:
    /(?<time>\[?\w{3} \w{3} [ \d]\d [\d:]{8} \d{4}\]?)?\[(?:\d+,)?(?<rank>\d+)\](?:\[[\w.:-]+\])?<std\w+>:/g,
  hydra: /(?<![^\n])\[(?<rank>\d+)\] /g,
  slurm: /(?<![^\n]) *(?<rank>\d+): /g,
};

/** Takes the marks out of a stream of bytes, which may be cut anywhere. */
export class RankMarkFilter {
  private held = '';

  write(bytes: string): string {
    const clean = withoutRankMarks(this.held + bytes);
    this.held = UNFINISHED_MARK.exec(clean)?.[0] ?? '';
    return clean.slice(0, clean.length - this.held.length);
  }

  end(): string {
    return this.held;
  }
}

export function withoutRankMarks(bytes: string): string {
  return bytes.replace(RANK_MARK, '');
}

/** Each rank's bytes without their labels. Under null is what has no label, such as the launcher's messages. */
export function splitByRank(bytes: string, userLabel: RegExp): Map<number | null, string> {
  const byRank = new Map<number | null, string>();
  const add = (rank: number | null, text: string): void => {
    if (text) byRank.set(rank, (byRank.get(rank) ?? '') + text);
  };
  let [rank, from]: [number | null, number] = [null, 0];
  // A label holds until the next one, or the end of its line.
  const addUpTo = (end: number): void => {
    const text = bytes.slice(from, end);
    const lineEnd = text.indexOf('\n') + 1 || text.length;
    add(rank, text.slice(0, lineEnd));
    add(null, text.slice(lineEnd));
  };
  for (const label of bytes.matchAll(bytes.search(RANK_MARK) < 0 ? userLabel : RANK_MARK)) {
    addUpTo(label.index);
    [rank, from] = [Number(label.groups?.rank), label.index + label[0].length];
    if (label.groups?.time) add(rank, `${label.groups.time} `);
  }
  addUpTo(bytes.length);
  return byRank;
}

const ESCAPE_SEQUENCE = /\x1b(\[[0-?]*[ -/]*[@-~]|[\]P_^][^\x07\x1b\n]*(\x07|\x1b\\)|[ -/]*[0-~])|\x07/g;

/** Without colours, and with only the last state of a line that was redrawn, as a progress bar is. */
export function plainOutput(text: string): string {
  const lines = text.replace(ESCAPE_SEQUENCE, '').split('\n');
  return printableLines(lines.map((line) => line.split('\r').findLast(Boolean) ?? '').join('\n'));
}

export function describeLeftOut(bytes: number, isEnd: boolean): string {
  const cause = isEnd ? 'it could not be written' : 'the recording keeps the start and the newest part';
  return `[RankScope: ${formatBytes(bytes)} of the job's output is left out here: ${cause}.]`;
}
