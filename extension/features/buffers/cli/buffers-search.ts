import { callOf, callNamed } from '../../../core/calls';
import type { Capture, CaptureQuery, Direction } from '../../../core/capture';
import { nameRanks } from '../../../core/rank-set';
import type { Recording } from '../../../core/recording';
import { isAt } from '../../../core/path-names';
import { UserError } from '../../../core/user-error';
import { countOf } from '../../../core/wording';
import { isSampled, latestIn, seriesOf } from '../history';

const PAGE = 512;

export interface SearchOptions {
  readonly rank?: number;
  readonly call?: string;
  readonly at?: string;
  readonly direction?: Direction;
  readonly id?: number;
  readonly last?: boolean;
  readonly limit?: number;
}

export interface Match {
  readonly capture: Capture;
  /** Some calls of its site were not kept. */
  readonly sampled: boolean;
}

/** The captures that the options of `rankscope buffers` choose, oldest first. */
export class CaptureSearch {
  private readonly query: Omit<CaptureQuery, 'limit'>;
  private readonly sampled = new Map<string, boolean>();

  constructor(
    private readonly recording: Recording,
    private readonly options: SearchOptions,
  ) {
    const { rank, call, at, direction, id } = options;
    const all = recording.snapshot.processes;
    const processes = all.filter((process) => rank === undefined || process.rank === rank);
    if (processes.length === 0 && all.length > 0) {
      throw new UserError(
        `The job has no rank ${rank ?? ''}.`,
        `It has ${nameRanks(all.map((one) => one.rank))}.`,
      );
    }
    if (id !== undefined && rank === undefined && all.length > 1) {
      throw new UserError('Each rank numbers its own buffers.', 'Give --rank with --id.');
    }
    if (id !== undefined && processes.filter(({ mpi }) => mpi).length > 1) {
      throw new UserError(`Several launches have a rank ${rank ?? 0}.`, 'Give --world with --id.');
    }
    const name = call && callNamed(call);
    const sites = processes
      .flatMap((process) => process.sites.map(({ site }) => site))
      .filter(
        (site) =>
          (call === undefined || site.call === name) && (at === undefined || isAt(site, at, processes)),
      );
    this.query = {
      processes: processes.map((process) => process.id),
      sites: call === undefined && at === undefined ? undefined : [...new Set(sites.map(({ key }) => key))],
      direction,
      id,
    };
  }

  async total(): Promise<number> {
    return (await this.recording.captures({ ...this.query, limit: 0 })).total;
  }

  async *matches(usualLimit = Infinity): AsyncGenerator<Match> {
    const { last, limit = last ? 1 : usualLimit } = this.options;
    const total = await this.total();
    const first = last ? Math.max(0, total - limit) : 0;
    const end = Math.min(total, first + limit);
    // Each query searches the whole recording, so a long listing uses larger pages.
    const step = Math.max(PAGE, Math.min(64 * PAGE, Math.ceil((end - first) / 16)));
    for (let skip = first; skip < end; skip += step) {
      const page = await this.recording.captures({ ...this.query, skip, limit: Math.min(step, end - skip) });
      for (const capture of page.captures) yield { capture, sampled: await this.isSampled(capture) };
    }
  }

  async only(): Promise<Match> {
    const found: Match[] = [];
    for await (const match of this.matches()) if (found.push(match) > 1) break;
    if (!found[0])
      throw new UserError(await this.whyNone(), 'List the buffers without --format and --out first.');
    if (found.length === 1) return found[0];
    throw new UserError(
      `An export holds one buffer, and ${countOf(await this.total(), 'buffer')} match.`,
      'Choose one with --rank and --id, or add --last.',
    );
  }

  async whyNone(): Promise<string> {
    const { processes } = this.recording.snapshot;
    if (processes.length === 0) return 'Nothing was observed in this job; "rankscope report" says why.';
    const { rank, call, at, direction, id } = this.options;
    const { family } = callOf({ call: callNamed(call ?? '') });
    if (family === 'put' || family === 'get' || family === 'file')
      return 'One-sided and file calls are counted, but their buffers are not kept.';
    const [other] = (await this.recording.captures({ ...this.query, direction: undefined, limit: 1 }))
      .captures;
    if (other) {
      const [has, lacks] = other.direction === 'send' ? ['sent', 'received'] : ['received', 'sent'];
      const role =
        other.sequence > 0 && other.peer !== null
          ? ` The root of ${other.site.call} is rank ${other.peer}.`
          : '';
      return `These calls have only ${has} buffers, and no ${lacks} ones.${role} Leave out --direction.`;
    }
    const narrowed = [rank, call, at, direction, id].some((option) => option !== undefined);
    return narrowed ? 'No kept buffer matches these options.' : 'The recording holds no buffers.';
  }

  private async isSampled(capture: Capture): Promise<boolean> {
    if (capture.process.dropped === 0) return false;
    const series = seriesOf(capture);
    const key = JSON.stringify(series);
    if (!this.sampled.has(key)) {
      const kept = (await latestIn(this.recording, series))?.total ?? 0;
      this.sampled.set(key, isSampled(capture.process, series.siteKey, kept));
    }
    return this.sampled.get(key) ?? false;
  }
}
