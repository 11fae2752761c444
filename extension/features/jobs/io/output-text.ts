import path from 'node:path';
import {
  describeLeftOut,
  type JobOutput,
  LABELS,
  plainOutput,
  splitByRank,
  withoutRankMarks,
} from '../../../core/job-output';
import { UserError } from '../../../core/user-error';
import { readLaunchLine } from '../../../launch/launch-line';
import { readManifest } from '../../../recording/manifest';
import { readOutput } from '../../../recording/output-files';

const LABEL_OPTION = /^--?(l|label|prepend-rank)$/;

/** A recording's output as plain text, with a line for what is left out. */
export class OutputText {
  private constructor(
    private readonly parts: readonly JobOutput[],
    private readonly command: readonly string[],
  ) {}

  static async read(directory: string): Promise<OutputText> {
    const { command, end } = await readManifest(directory);
    const parts = await readOutput(directory, end?.outputBytes);
    if (parts.length > 0) return new OutputText(parts, command);
    throw new UserError(
      'The recording holds no output.',
      'Only a job that the editor starts has it recorded; "rankscope run" leaves it to your shell.',
    );
  }

  get leftOut(): number {
    return this.parts.reduce((sum, { leftOut }) => sum + leftOut, 0);
  }

  whole(): string {
    return this.textOf(this.parts.map(({ bytes }) => withoutRankMarks(bytes)));
  }

  /** In the order of the ranks, and then what has no label. */
  byRank(): Map<number | null, string> {
    const split = this.parts.map(({ bytes }) => splitByRank(bytes, userLabelOf(this.command)));
    const ranks = [...new Set(split.flatMap((part) => [...part.keys()]))];
    if (ranks.length === 1 && ranks[0] === null) {
      throw new UserError(
        'The launcher did not say which rank wrote each line.',
        'Run the job with "mpirun --tag-output" (Open MPI), "mpirun -l" (MPICH) or "srun --label".',
      );
    }
    ranks.sort((a, b) => (a ?? Infinity) - (b ?? Infinity));
    return new Map(ranks.map((rank) => [rank, this.textOf(split.map((part) => part.get(rank) ?? ''))]));
  }

  /** `pieces` has some bytes of each part. */
  private textOf(pieces: readonly string[]): string {
    const texts = this.parts.map(({ leftOut }, index) => {
      const text = plainOutput(Buffer.from(pieces[index] ?? '', 'latin1').toString());
      if (leftOut === 0) return text;
      return `${endingLine(text)}${describeLeftOut(leftOut, index === this.parts.length - 1)}\n`;
    });
    return texts.join('');
  }
}

/** One text, with a heading for each rank. */
export function underHeadings(byRank: ReadonlyMap<number | null, string>): string {
  return [...byRank]
    .map(([rank, text]) => `--- ${rank === null ? 'No rank' : `Rank ${rank}`} ---\n${endingLine(text)}`)
    .join('\n');
}

function endingLine(text: string): string {
  return text === '' || text.endsWith('\n') ? text : `${text}\n`;
}

/** A program's own lines may look like Hydra's or Slurm's labels, so those count only if the line asks for them. */
function userLabelOf(command: readonly string[]): RegExp {
  const { launcher = '', launcherOptions } = readLaunchLine(command);
  if (!launcherOptions.some((word) => LABEL_OPTION.test(word))) return LABELS.openMpi;
  return path.basename(launcher) === 'srun' ? LABELS.slurm : LABELS.hydra;
}
