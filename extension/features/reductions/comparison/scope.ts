import type { CallSite } from '../../../core/call-site';
import { keepsBuffers } from '../../../core/calls';
import { memoized } from '../../../core/collections';
import type { JobSnapshot } from '../../../core/job';
import { isAt } from '../../../core/path-names';
import { UserError } from '../../../core/user-error';
import type { PathPair } from './pair-paths';

/** Call numbers, both included. */
export interface CallRange {
  readonly from: number;
  /** Null for the end of the run. */
  readonly to: number | null;
}

/** What the user wants compared. Places are as `isAt` takes them. */
export interface Choice {
  readonly at?: readonly string[];
  readonly ignore?: readonly string[];
  readonly calls?: CallRange;
  readonly only?: 'reductions' | 'messages';
}

/** `7`, `100-200`, `100-` or `-200`. */
export function parseCallRange(text: string): CallRange {
  const [, first, dash, last] = /^(\d{1,15})?(-|–)?(\d{1,15})?$/.exec(text.replace(/[\s,_]/g, '')) ?? [];
  const from = Number(first ?? 1);
  const to = dash ? (last === undefined ? null : Number(last)) : from;
  if ((first ?? last) === undefined || from < 1 || (to !== null && to < from)) {
    throw new UserError(
      `"${text}" is no range of calls.`,
      'Give call numbers from 1, such as 7, 100-200 or 100-.',
    );
  }
  return { from, to };
}

/** Refuses a place that neither run calls from, since it is most likely mistyped. */
export function requirePlaces({ at = [], ignore = [] }: Choice, jobs: readonly JobSnapshot[]): void {
  const unmatched = [...at, ...ignore].find((place) => !jobs.some((job) => callsFrom(job, place)));
  if (unmatched !== undefined) {
    throw new UserError(
      `No reduction was called, and no message sent, from ${unmatched}.`,
      '"rankscope report --all-sites" shows where they were.',
    );
  }
}

export class Scope {
  private readonly placesOfA: ReadonlySet<string>;

  constructor(
    private readonly choice: Choice,
    private readonly a: JobSnapshot,
    private readonly b: JobSnapshot,
  ) {
    const { at = [], ignore = [] } = choice;
    this.placesOfA = new Set([...at, ...ignore].filter((place) => callsFrom(a, place)));
  }

  /** A place means run A's line. It means B's only if A has no such place, or no such call. */
  has(a: CallSite | null, b: CallSite | null): boolean {
    const { at = [], ignore = [] } = this.choice;
    const matches = (place: string): boolean => {
      const site = this.placesOfA.has(place) ? (a ?? b) : (b ?? a);
      return site !== null && isAt(site, place, (site === a ? this.a : this.b).processes);
    };
    return (at.length === 0 || at.some(matches)) && !ignore.some(matches);
  }

  mayHave({ a, b }: PathPair): boolean {
    return a.some(({ site }) => b.some((other) => this.has(site, other.site)));
  }

  get firstCall(): number {
    return this.choice.calls?.from ?? 1;
  }

  hasCall(number: number): boolean {
    return !this.choice.calls || this.callsAmong(number) > this.callsAmong(number - 1);
  }

  /** How many of a path's first `calls` calls are chosen. */
  callsAmong(calls: number): number {
    return Math.max(0, Math.min(calls, this.choice.calls?.to ?? Infinity) - this.firstCall + 1);
  }
}

const sitesOf = memoized(({ processes }: JobSnapshot) =>
  [...new Set(processes.flatMap(({ sites }) => sites.map(({ site }) => site)))].filter(keepsBuffers),
);

function callsFrom(job: JobSnapshot, place: string): boolean {
  return sitesOf(job).some((site) => isAt(site, place, job.processes));
}
