import * as vscode from 'vscode';
import { UserError } from '../../../core/user-error';
import { formatLocation } from '../../../core/wording';
import { withoutIcons } from '../../../shell/shell';
import type { JobDebugger } from './job-debugger';

/** Lets the user pick the stopped rank that Variables, Watch and hovers show. */
export async function selectRank(jobDebugger: JobDebugger): Promise<void> {
  const stopped = jobDebugger.job.debugging?.ranks.filter(({ state }) => state === 'stopped') ?? [];
  if (stopped.length === 0) throw new UserError('No rank is stopped.', 'Pause the job, or set a breakpoint.');
  const picked = await vscode.window.showQuickPick(
    stopped.map(({ rank, location }) => ({
      rank,
      label: `Rank ${rank}`,
      description: location ? withoutIcons(formatLocation(location)) : undefined,
    })),
    { title: 'Select Rank', placeHolder: 'The rank whose variables are shown' },
  );
  if (picked) await jobDebugger.ask('rankscope/reveal', { rank: picked.rank });
}
