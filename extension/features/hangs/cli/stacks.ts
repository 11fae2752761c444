import type { Command } from 'commander';
import { type CodeFlags, codeRulesOf, libraryCodeOption, ownCodeOption } from '../../../cli/code-options';
import { printJsonArray, printLines, say } from '../../../cli/output';
import { withProgress } from '../../../cli/progress';
import type { JobSnapshot } from '../../../core/job';
import { openRecording } from '../../../recording/recording';
import { currentStacks } from '../stacks/last-stacks';
import { describeSharedStacks, mergeByRank, sharedStackToJson } from '../stacks/merge';

const EXIT_NONE_READ = 2;

export function registerStacks(program: Command): void {
  program
    .command('stacks')
    .description("Show the ranks' stacks, merged: as they are now, or as they were when the job was stopped.")
    .argument('<dir>', 'a recording, live or finished')
    .option('--json', 'print JSON')
    .option('--all', "show every frame, those inside MPI too, and the libraries' own threads")
    .addOption(ownCodeOption())
    .addOption(libraryCodeOption())
    .action(async (directory: string, flags: CodeFlags & { json?: true; all?: true }) => {
      const { recording, stacks, problems } = await withProgress(async (onProgress) => {
        const opened = await openRecording(directory, codeRulesOf(flags));
        onProgress('Reading stacks');
        return { recording: opened, ...(await currentStacks(opened)) };
      });
      const shared = mergeByRank(stacks, flags.all);
      if (flags.json) await printJsonArray(shared.map(sharedStackToJson));
      else
        await printLines(
          describeSharedStacks(shared, flags.all).flatMap((entry, at) => (at > 0 ? ['', entry] : [entry])),
        );
      [...problems, ...recording.symbolProblems].forEach(say);
      if (shared.length > 0) return;
      if (problems.length === 0) say(explainNone(recording.snapshot));
      else if (recording.snapshot.phase === 'running') process.exitCode = EXIT_NONE_READ;
    });
}

function explainNone({ phase }: JobSnapshot): string {
  return phase === 'running'
    ? 'No rank is running just now. A rank is known from its first call of MPI or OpenCL.'
    : 'The recording holds no stacks. They are stored at a time limit, SIGTERM, Stop, a deadlock or a crash.';
}
