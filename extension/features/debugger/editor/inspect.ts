import * as vscode from 'vscode';
import { withoutLinks } from '../../../core/printable';
import { UserError } from '../../../core/user-error';
import { Panel } from '../../../shell/panel';
import type { Shell } from '../../../shell/shell';
import type { BufferApi } from '../../buffers';
import type { ArrayQuestion, LocatedArray, RankAnswer } from '../inspection/requests';
import { Counts } from './counts';
import { type JobDebugger, requireDebugger } from './job-debugger';
import { memoryHandlers, stoppedMemoryOf } from './memory-handlers';
import { type QuestionArgument, questionFor } from './question';

const TITLE = 'Inspect as Buffer';

export function registerInspect(shell: Shell): void {
  const counts = new Counts(shell.context.workspaceState);
  const panel = new Panel<BufferApi>(shell, {
    name: 'buffers',
    title: 'Memory',
    handlers: (job) => memoryHandlers(shell, job),
  });
  shell.command('inspectAsBuffer', async (argument: QuestionArgument) => {
    const jobDebugger = requireDebugger(shell);
    const { job } = jobDebugger;
    const asked = await questionFor(jobDebugger, argument, TITLE);
    if (!asked) return;
    const { rank, location, answer } = await locateFirst(jobDebugger, asked);
    const question = answer.count === null ? await withCount(jobDebugger, asked, counts) : asked;
    if (question) panel.show({ job, process: rank, siteKey: stoppedMemoryOf(job).add(question, location) });
  });
}

/** Locates the array on the selected rank, or else on the first stopped rank that has it. */
async function locateFirst(
  jobDebugger: JobDebugger,
  question: ArrayQuestion,
): Promise<RankAnswer<LocatedArray> & { answer: LocatedArray }> {
  const { selectedRank, stopped } = jobDebugger;
  let reason: string | undefined;
  for (const ranks of [stopped.filter((rank) => rank === selectedRank), stopped]) {
    for (const located of await jobDebugger.locate(question, ranks)) {
      if ('answer' in located) return located;
      reason ??= located.error;
    }
  }
  throw new UserError(
    `"${question.expression}" cannot be shown as a buffer.`,
    reason ?? 'No rank is stopped.',
  );
}

async function withCount(
  jobDebugger: JobDebugger,
  asked: ArrayQuestion,
  counts: Counts,
): Promise<ArrayQuestion | undefined> {
  const count = await vscode.window.showInputBox({
    title: `${TITLE}: Length`,
    prompt: `How many elements does ${withoutLinks(asked.expression)} have? Each rank evaluates this itself.`,
    placeHolder: 'A number, or an expression such as n_local',
    value: counts.of(asked),
    ignoreFocusOut: true,
  });
  if (!count?.trim()) return undefined;
  const question = { ...asked, count };
  await locateFirst(jobDebugger, question);
  await counts.keep(asked, count);
  return question;
}
