import type { CallSite } from '../../core/call-site';
import type { Direction } from '../../core/capture';
import { memoized } from '../../core/collections';
import type { JobSnapshot } from '../../core/job';
import { namePaths } from '../../core/path-names';
import type { SiteMark } from '../../core/site-mark';
import { siteUses, type ViewAs } from '../buffers';
import type { WatchSettings } from './watch';

/** A watch reducer as the workspace keeps it, for all runs that make its call. */
export interface SavedWatch {
  readonly site: SiteMark;
  /** The source file of the call. A run that calls from it is expected to reach the watch. */
  readonly file: string | null;
  /** The call and its place, when the watch was added. */
  readonly place: string;
  /** Absent for a broadcast. */
  readonly direction?: Direction | undefined;
  readonly field: string;
  /** A `Part.id`. */
  readonly part: string;
  readonly viewAs: ViewAs | null;
  readonly settings: WatchSettings;
}

/** `max of mass in block 1, sent by MPI_Scatter at solver.c:9`. */
export function titleOfWatch(
  { settings, field, part, viewAs, direction }: SavedWatch,
  place: string,
): string {
  const type =
    viewAs && ` as ${viewAs.kind === 'datatype' ? 'its datatype' : viewAs.name || 'a declared type'}`;
  const where = part === 'all' ? '' : ` in ${part}`;
  return `${settings.statistic} of ${field}${where}${type ?? ''}, ${verbOf(direction)} by ${place}`;
}

export function verbOf(direction: Direction | undefined): string {
  return direction ? { send: 'sent', receive: 'received' }[direction] : 'broadcast';
}

/** `MPI_Send at solver.c:9`, told apart from the job's other paths through that line. */
export function placeInJob(snapshot: JobSnapshot, site: CallSite): string {
  return `${site.call} at ${pathNames(snapshot).get(site.key) ?? ''}`;
}

const pathNames = memoized((snapshot: JobSnapshot) => namePaths(siteUses(snapshot).map(({ site }) => site)));
