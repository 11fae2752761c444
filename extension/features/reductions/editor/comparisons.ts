import * as vscode from 'vscode';
import { Pacer } from '../../../core/pacer';
import type { Job } from '../../../shell/job';
import type { Handlers } from '../../../shell/panel';
import { withoutIcons } from '../../../shell/shell';
import type { BufferSelection } from '../../buffers';
import { describeRun, type Library } from '../../jobs/editor';
import type { CompareOptions } from '../comparison/compare';
import { compareRuns } from '../comparison/compare-runs';
import { parseCallRange } from '../comparison/scope';
import type { ComparisonRequest, ComparisonView, ReducerApi } from '../protocol';

/** For each job, the job that it is being compared with. */
export class Comparisons {
  private readonly others = new WeakMap<Job, Job>();

  constructor(private readonly library: Library) {}

  set(job: Job, other: Job): void {
    this.others.set(job, other);
  }

  handlers(job: Job): Handlers<Pick<ReducerApi, 'comparison' | 'showMessage'>> {
    let last: { readonly asked: string; readonly view: ComparisonView } | undefined;
    return {
      comparison: async (request, { signal, report }) => {
        const other = this.others.get(job);
        if (!other) return null;
        // Comparing reads both recordings whole, so it is not done again for each refresh of a running job.
        const asked = JSON.stringify([other.id, request, job.isRunning, other.isRunning]);
        if (last?.asked === asked) return last.view;
        const comparison = await compareRuns(job.recording, other.recording, {
          ...optionsOf(request),
          pacer: new Pacer(signal),
          onProgress: (fraction) => report({ message: 'Comparing', fraction }),
        });
        last = { asked, view: { ...comparison, nameA: this.nameOf(job), nameB: this.nameOf(other) } };
        return last.view;
      },
      showMessage: ({ siteKey, process, capture }) => {
        const selection: BufferSelection = {
          siteKey,
          process,
          direction: 'send',
          at: { process, id: capture },
        };
        void vscode.commands.executeCommand('rankscope.showBuffers', { job, ...selection });
      },
    };
  }

  private nameOf(job: Job): string {
    const entry = this.library.entryOf(job);
    return entry ? `${job.name} · ${describeRun(entry)}` : job.name;
  }
}

function optionsOf({ tolerance, at, ignore, calls, only }: ComparisonRequest): CompareOptions {
  const places = (text: string): string[] => text.split(',').flatMap((place) => place.trim() || []);
  return {
    tolerance,
    at: places(at),
    ignore: places(ignore),
    calls: calls.trim() ? parseCallRange(calls) : undefined,
    only: only === 'both' ? undefined : only,
  };
}

/** Asks for one of the listed runs, or for a recording's folder, and opens it. */
export async function chooseJob(
  library: Library,
  placeHolder: string,
  except?: Job,
): Promise<Job | undefined> {
  const items: (vscode.QuickPickItem & { directory?: string })[] = library.entries
    .filter(({ directory }) => directory !== except?.recording.directory)
    .map((entry) => ({
      label: withoutIcons(entry.description.name),
      description: describeRun(entry),
      detail: withoutIcons(entry.description.command.join(' ')),
      directory: entry.directory,
    }));
  items.push({ label: '$(folder-opened) Choose a recording folder…' });
  const item = await vscode.window.showQuickPick(items, {
    title: 'Compare Recordings',
    placeHolder,
    matchOnDescription: true,
    matchOnDetail: true,
    ignoreFocusOut: true,
  });
  if (!item) return undefined;
  if (item.directory) return library.open(item.directory);
  const [folder] =
    (await vscode.window.showOpenDialog({
      title: placeHolder,
      canSelectFiles: false,
      canSelectFolders: true,
    })) ?? [];
  return folder && library.open(folder.fsPath);
}
