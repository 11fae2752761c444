import * as vscode from 'vscode';
import { isBroadcast } from '../../../core/calls';
import type { Capture, Direction } from '../../../core/capture';
import { typeNameOf } from '../../../core/layout';
import type { Recording } from '../../../core/recording';
import { markOf } from '../../../core/site-mark';
import { UserError } from '../../../core/user-error';
import { CaptureCache, columnsOf, type Part, seriesOf, siteUses, take } from '../../buffers';
import { openPart, type BufferReading } from '../io/watch-source';
import { STATISTIC_KINDS } from '../reducers/statistics';
import { placeInJob, type SavedWatch, verbOf } from '../saved-watch';

/** What the caller already knows. The user is asked for the rest. */
export interface WatchRequest extends BufferReading {
  readonly directory: string;
  readonly siteKey?: string;
  readonly direction?: Direction;
  readonly field?: string;
}

const TITLE = 'Add Watch Reducer';
const MAX_FIELDS = 1000;

/** Undefined if the user cancels. */
export async function askForWatch(
  recording: Recording,
  request: Omit<WatchRequest, 'directory'>,
): Promise<SavedWatch | undefined> {
  const capture = await askForBuffer(recording, request);
  const part = capture && (await askForPart(recording, capture, request));
  const field = part && (request.field ?? (await askForField(part)));
  if (!capture || !part || field === undefined) return undefined;
  const kinds = STATISTIC_KINDS.map((statistic) => ({ label: statistic, statistic }));
  const kind = await vscode.window.showQuickPick(kinds, {
    title: TITLE,
    placeHolder: `How to reduce ${field}`,
    ignoreFocusOut: true,
  });
  return (
    kind && {
      site: markOf(recording.snapshot, capture.site),
      file: capture.site.location?.file ?? null,
      place: placeInJob(recording.snapshot, capture.site),
      direction: seriesOf(capture).direction,
      field,
      part: part.id,
      viewAs: request.viewAs ?? null,
      settings: { statistic: kind.statistic, narrowTo: null, scope: 'latest' },
    }
  );
}

async function askForBuffer(
  recording: Recording,
  { siteKey, direction: wanted }: Pick<WatchRequest, 'siteKey' | 'direction'>,
): Promise<Capture | undefined> {
  const { snapshot } = recording;
  const uses = siteUses(snapshot).filter(({ site, bytes }) =>
    siteKey === undefined ? bytes > 0 : site.key === siteKey,
  );
  const items = [];
  for (const { site } of uses) {
    const directions = wanted ? [wanted] : (['send', 'receive'] as const);
    for (const direction of isBroadcast(site) ? [undefined] : directions) {
      const [capture] = (
        await recording.captures({ sites: [site.key], direction, newestFirst: true, limit: 1 })
      ).captures;
      if (capture) items.push({ label: placeInJob(snapshot, site), description: verbOf(direction), capture });
    }
  }
  if (items.length === 0) {
    throw new UserError(
      'There is no buffer to watch.',
      'Add the watch once the job has sent or received data.',
    );
  }
  return (await pick(items, 'Which buffer'))?.capture;
}

async function askForPart(
  recording: Recording,
  capture: Capture,
  reading: BufferReading,
): Promise<Part | undefined> {
  const opened = await openPart(new CaptureCache(recording), capture, reading);
  const parts = reading.part === undefined ? opened.parts : [opened];
  return (
    await pick(
      parts.map((part) => ({ label: part.label, part })),
      'Which part',
    )
  )?.part;
}

async function askForField({ table }: Part): Promise<string | undefined> {
  const items = take(columnsOf(table.row), MAX_FIELDS)
    .filter(({ kind }) => kind === 'scalar')
    .map(({ path, layout }) => ({ label: path, description: typeNameOf(layout) }));
  if (items.length === 0) throw new UserError('This buffer has no numeric field.', 'Choose another buffer.');
  return (await pick(items, 'Which field'))?.label;
}

async function pick<Item extends vscode.QuickPickItem>(
  items: Item[],
  placeHolder: string,
): Promise<Item | undefined> {
  if (items.length === 1) return items[0];
  return vscode.window.showQuickPick(items, {
    title: TITLE,
    placeHolder,
    matchOnDescription: true,
    ignoreFocusOut: true,
  });
}
