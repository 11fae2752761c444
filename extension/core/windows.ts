import * as v from 'valibot';
import { callOf } from './calls';
import type { Capture } from './capture';
import { memoized } from './collections';
import type { Communicator } from './handles';
import type { Process } from './job';
import type { Recording } from './recording';

const WINDOW_MADE = v.object({ window: v.string(), unit: v.number() });

const unitsOf = memoized(
  ({ metadata }: Process) =>
    new Map(
      metadata
        .about('window.made')
        .flatMap((record) => (v.is(WINDOW_MADE, record) ? [[record.window, record.unit] as const] : [])),
    ),
);

/** The displacement unit of a rank's part of a window: 1 for a dynamic one. Undefined if the rank has not recorded it. */
export function unitOf(process: Process, { id }: Communicator): number | undefined {
  const unit = unitsOf(process).get(id);
  return unit === 0 ? 1 : unit;
}

export function isDynamic(process: Process, { id }: Communicator): boolean {
  return unitsOf(process).get(id) === 0;
}

/**
 * What a rank's window held before (`send`) or after (`receive`) its fence with this sequence number, or its post or wait
 * with this count.
 */
export async function windowContents(
  recording: Recording,
  process: Process,
  window: Communicator,
  at: { synchronisation: 'fence' | 'post' | 'wait'; sequence: number; direction: Capture['direction'] },
): Promise<{ capture: Capture; bytes: Uint8Array } | undefined> {
  const sites = process.sites.flatMap(({ site }) =>
    callOf(site).synchronisation === at.synchronisation ? site.key : [],
  );
  const { captures } = await recording.captures({
    processes: [process.id],
    sites,
    communicator: window,
    sequences: { from: at.sequence, to: at.sequence },
    direction: at.direction,
    limit: 1,
  });
  const [capture] = captures;
  const bytes = capture && (await recording.payload(capture));
  return bytes ? { capture, bytes } : undefined;
}
