import { type Command, Option } from 'commander';
import { wholeNumber } from '../../../cli/options';
import { print, printJson, say } from '../../../cli/output';
import { OutputText, underHeadings } from '../io/output-text';

interface OutputFlags {
  readonly byRank?: true;
  readonly rank?: number;
  readonly json?: true;
}

export function registerOutput(program: Command): void {
  program
    .command('output')
    .description('Print the output of a job that the editor started.')
    .argument('<dir>', 'a recording, live or finished')
    .option('--by-rank', 'one rank after the other')
    .addOption(new Option('--rank <rank>', 'only this rank').argParser(wholeNumber).conflicts('byRank'))
    .option('--json', 'print JSON')
    .action(async (directory: string, { byRank, rank, json }: OutputFlags) => {
      const output = await OutputText.read(directory);
      const { leftOut } = output;
      if (byRank) {
        const texts = output.byRank();
        const ranks = [...texts].map(([one, text]) => ({ rank: one, text }));
        await (json ? printJson({ leftOut, ranks }) : print(underHeadings(texts)));
        return;
      }
      const text = rank === undefined ? output.whole() : output.byRank().get(rank);
      if (text === undefined) say(`The recording holds no output of rank ${rank ?? 0}.`);
      await (json ? printJson({ leftOut, text: text ?? '' }) : print(text ?? ''));
    });
}
