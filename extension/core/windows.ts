import * as v from 'valibot';
import { callOf } from './calls';
import type { Capture } from './capture';
import { memoized } from './collections';
import type { Communicator } from './handles';
import type { Process } from './job';
import type { Recording } from './recording';

const WINDOW_MADE = v.object({ window: v.string(), size: v.number(), unit: v.number() });
const MPICH_ALIGNMENT = 16;

const windowsOf = memoized(
  ({ metadata }: Process) =>
    new Map(
      metadata
        .about('window.made')
        .flatMap((record) => (v.is(WINDOW_MADE, record) ? [[record.window, record] as const] : [])),
    ),
);

/** The displacement unit of a rank's part of a window: 1 for a dynamic one. Undefined if the rank has not recorded it. */
export function unitOf(process: Process, window: Communicator): number | undefined {
  return isDynamic(process, window) ? 1 : windowsOf(process).get(window.id)?.unit;
}

export function isDynamic(process: Process, { id }: Communicator): boolean {
  return windowsOf(process).get(id)?.unit === 0;
}

/**
 * MPICH 4.0 puts the accesses to an allocated window at other bytes than its owner sees, unless the ranks before it have
 * sizes that are multiples of 16. MPICH 5 does not. Returns a number of bytes of which that error is a multiple, or
 * undefined for a window that is safe from it.
 */
export function misplacementOf(processes: readonly Process[], window: Communicator): number | undefined {
  const { createdAt, id } = window;
  if (!createdAt || !callOf(createdAt).allocatesWindow) return undefined;
  const sizes = processes.flatMap((process) =>
    /^MPICH [34]\./.test(process.mpi?.library ?? '') ? (windowsOf(process).get(id)?.size ?? []) : [],
  );
  const lowest = sizes.reduce((bits, size) => bits | (size % MPICH_ALIGNMENT), 0);
  return lowest === 0 ? undefined : lowest & -lowest;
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
