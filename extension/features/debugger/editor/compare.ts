import * as vscode from 'vscode';
import type { Job } from '../../../shell/job';
import { type Handlers, Panel } from '../../../shell/panel';
import type { Shell } from '../../../shell/shell';
import { LruCache } from '../../buffers';
import { compareRanks, type RankComparison } from '../inspection/compare';
import type { CompareApi, CompareSelection } from '../protocol';
import { debuggerOf, requireDebugger } from './job-debugger';
import { type QuestionArgument, questionFor } from './question';

export function registerCompare(shell: Shell): void {
  const panel = new Panel<CompareApi, CompareSelection>(shell, {
    name: 'debugger',
    title: 'Across Ranks',
    handlers: (job) => compareHandlers(shell, job),
  });
  shell.command('compareAcrossRanks', async (argument: QuestionArgument) => {
    const jobDebugger = requireDebugger(shell);
    const question = await questionFor(jobDebugger, argument, 'Compare Across Ranks');
    if (question) panel.show({ job: jobDebugger.job, question }, { preserveFocus: true });
  });
}

function compareHandlers(shell: Shell, job: Job): Handlers<CompareApi> {
  const jobDebugger = debuggerOf(job);
  // The panel asks at every refresh of the recording, but values change only with the ranks.
  const last = new LruCache<RankComparison>(1);
  return {
    compare(question) {
      const { stopped, revision } = jobDebugger;
      const status = job.debugging;
      if (!status) return 'not-debugged';
      if (stopped.length === 0) return 'none-stopped';
      return last.getOrCreate([question, revision, status.ranks.map(({ state }) => state)], async () => {
        const { ranks } = await jobDebugger.ask('rankscope/evaluateOnRanks', question);
        return compareRanks(question.expression, ranks, status.ranks);
      });
    },
    focus: (ranks) => shell.attempt(() => jobDebugger.setFocus({ kind: 'set', ranks })),
    inspect: (question) => void vscode.commands.executeCommand('rankscope.inspectAsBuffer', { question }),
  };
}
