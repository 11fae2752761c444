import * as vscode from 'vscode';
import type { Job } from '../../../shell/job';
import { type Handlers, Panel } from '../../../shell/panel';
import type { Shell } from '../../../shell/shell';
import { LruCache } from '../../buffers';
import { compareRanks, type RankComparison } from '../inspection/compare';
import type { CompareApi, CompareSelection } from '../protocol';
import { Counts } from './counts';
import { debuggerOf, requireDebugger } from './job-debugger';
import { type QuestionArgument, questionFor } from './question';

export function registerCompare(shell: Shell): void {
  const counts = new Counts(shell.context.workspaceState);
  const panel = new Panel<CompareApi, CompareSelection>(shell, {
    name: 'debugger',
    title: 'Across Ranks',
    handlers: (job) => compareHandlers(shell, job, counts),
  });
  shell.command('compareAcrossRanks', async (argument: QuestionArgument) => {
    const jobDebugger = requireDebugger(shell);
    const question = await questionFor(jobDebugger, argument, 'Compare Across Ranks');
    if (!question) return;
    const count = counts.of(question);
    panel.show({ job: jobDebugger.job, question: { ...question, count } }, { preserveFocus: true });
  });
}

function compareHandlers(shell: Shell, job: Job, counts: Counts): Handlers<CompareApi> {
  const jobDebugger = debuggerOf(job);
  // The panel asks at every refresh of the recording, but values change only with the ranks.
  const last = new LruCache<RankComparison>(1);
  return {
    compare(question, context) {
      const { stopped, revision } = jobDebugger;
      const status = job.debugging;
      if (!status) return 'not-debugged';
      if (stopped.length === 0) return 'none-stopped';
      return last.getOrCreate([question, revision, status.ranks.map(({ state }) => state)], async () => {
        const compared = await jobDebugger.ask('rankscope/compare', question, context);
        if (compared.takesCount && question.count) await counts.keep(question, question.count);
        return compareRanks(question.expression, compared, status.ranks);
      });
    },
    focus: (ranks) => shell.attempt(() => jobDebugger.setFocus({ kind: 'set', ranks })),
    inspect: (question) => void vscode.commands.executeCommand('rankscope.inspectAsBuffer', { question }),
  };
}
