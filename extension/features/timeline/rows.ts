import type { Process } from '../../core/job';
import { titleOfProcess, withLaunch } from '../../core/launches';
import type { Lane } from './lane';
import { covers, stepFor } from './matrix';
import type { Timeline } from './timeline';
import { formatRange, type PictureRow, type Scope } from './views';

const MAX_ROWS = 64;
const MAX_GROUPS = 32;

export interface Row extends PictureRow {
  readonly lanes: readonly Lane[];
}

/** A row for each lane if they fit; else one for the threads and one for the queues of each rank or range. */
export function layOutRows({ snapshot: { processes }, lanes }: Timeline, { ranks, part }: Scope): Row[] {
  const skipped = part?.first ?? 0;
  const chosen = processes
    .filter(({ rank }) => !ranks || covers(ranks, rank))
    .slice(skipped, (part?.last ?? Infinity) + 1);
  const byProcess = new Map<number, Lane[]>(chosen.map(({ id }) => [id, []]));
  for (const lane of lanes) byProcess.get(lane.track.process)?.push(lane);
  const lanesOf = (group: readonly Process[], onDevice: boolean): Lane[] =>
    group.flatMap(({ id }) => byProcess.get(id) ?? []).filter(({ track }) => track.onDevice === onDevice);

  const [threads, queues] = [lanesOf(chosen, false), lanesOf(chosen, true)];
  if (Math.max(threads.length, chosen.length) + queues.length <= MAX_ROWS) {
    return chosen.flatMap((process) => {
      const byName = (a: Lane, b: Lane): number =>
        a.track.name.localeCompare(b.track.name, 'en', { numeric: true });
      const [main, ...others] = [false, true].flatMap((onDevice) =>
        lanesOf([process], onDevice).sort(byName),
      );
      return [
        { label: titleOfProcess(process), leads: true, part: null, lanes: main ? [main] : [] },
        ...others.map((lane) => ({ label: lane.track.name, leads: false, part: null, lanes: [lane] })),
      ];
    });
  }

  const fitsSingly = chosen.length <= MAX_ROWS && queues.length === 0;
  const step = fitsSingly ? 1 : stepFor(chosen.length, MAX_GROUPS);
  const rows: Row[] = [];
  for (let first = 0; first < chosen.length; first += step) {
    const group = chosen.slice(first, first + step);
    const own =
      chosen.length > 1 ? { first: skipped + first, last: skipped + first + group.length - 1 } : null;
    rows.push({
      label: titleOfGroup(group),
      leads: true,
      part: own,
      lanes: lanesOf(group, false),
    });
    const onDevices = lanesOf(group, true);
    if (onDevices.length > 0) rows.push({ label: 'queues', leads: false, part: null, lanes: onDevices });
  }
  return rows;
}

/** The row of each track, indexed by `Track.serial`; -1 for a track that has no row. */
export function rowsByTrack({ lanes }: Timeline, rows: readonly Row[]): Int16Array {
  const indices = new Int16Array(lanes.length).fill(-1);
  rows.forEach((row, index) => {
    for (const { track } of row.lanes) indices[track.serial] = index;
  });
  return indices;
}

function titleOfGroup(group: readonly Process[]): string {
  const [first, last] = [group[0], group.at(-1)];
  if (first && first === last) return titleOfProcess(first);
  if (!first || first.world !== last?.world) return `${group.length} processes`;
  return withLaunch(`Ranks ${formatRange({ first: first.rank, last: last.rank })}`, first);
}
