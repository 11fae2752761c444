import * as vscode from 'vscode';
import type { CallSite } from '../../../core/call-site';
import type { Capture, Direction } from '../../../core/capture';
import { typeNameOf } from '../../../core/layout';
import { namePaths } from '../../../core/path-names';
import type { Recording } from '../../../core/recording';
import { UserError } from '../../../core/user-error';
import { columnsOf, take } from '../../buffers';
import { nameCall } from '../calls';
import { fieldSource, tableFor, type BufferReading } from '../io/watch-source';
import { STATISTIC_KINDS } from '../reducers/statistics';
import type { NewWatch } from './watches';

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
): Promise<NewWatch | undefined> {
  const capture = await askForBuffer(recording, request);
  const field = capture && (request.field ?? (await askForField(recording, capture, request)));
  if (!capture || field === undefined) return undefined;
  const kinds = STATISTIC_KINDS.map((statistic) => ({ label: statistic, statistic }));
  const kind = await vscode.window.showQuickPick(kinds, {
    title: TITLE,
    placeHolder: `How to reduce ${field}`,
    ignoreFocusOut: true,
  });
  return (
    kind && {
      label: `${field}, ${verbOf(capture)} by ${nameCall(capture.site, capture.process)}`,
      source: fieldSource(recording, capture, field, request),
      settings: { statistic: kind.statistic, narrowTo: null, scope: 'latest' },
    }
  );
}

async function askForBuffer(
  recording: Recording,
  { siteKey, direction: wanted }: Pick<WatchRequest, 'siteKey' | 'direction'>,
): Promise<Capture | undefined> {
  const sites = new Map<string, CallSite>();
  for (const { site, bytesSent, bytesReceived } of recording.snapshot.processes.flatMap(
    (process) => process.sites,
  )) {
    if (siteKey === undefined ? bytesSent + bytesReceived > 0 : site.key === siteKey)
      sites.set(site.key, site);
  }
  const names = namePaths(sites.values());
  const items = [];
  for (const site of sites.values()) {
    for (const direction of wanted ? [wanted] : (['send', 'receive'] as const)) {
      const [capture] = (
        await recording.captures({ sites: [site.key], direction, newestFirst: true, limit: 1 })
      ).captures;
      const label = `${site.call} at ${names.get(site.key) ?? ''}`;
      if (capture) items.push({ label, description: verbOf(capture), capture });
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

async function askForField(
  recording: Recording,
  capture: Capture,
  reading: BufferReading,
): Promise<string | undefined> {
  const { row } = await tableFor(recording, capture, reading);
  const items = take(columnsOf(row), MAX_FIELDS)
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

function verbOf({ direction }: Capture): string {
  return direction === 'send' ? 'sent' : 'received';
}
