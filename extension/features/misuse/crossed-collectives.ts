import type { CallSite } from '../../core/call-site';
import { callOf } from '../../core/calls';
import { groupBy, memoized, remember } from '../../core/collections';
import type { Posting } from '../../core/events';
import { namePaths } from '../../core/path-names';
import type { BufferOrigin, BufferVariable } from '../../core/program-types';
import { nameRanks } from '../../core/rank-set';
import { frameKey } from '../../core/stack';
import { likelyVariables } from '../../layout/variables/describe-buffer';
import type { Occurrence } from './finding-collector';

// Ranks may well enter one collective from different lines, as a manager and its workers do. The calls cross
// only if a rank later makes the very call that it has met, or if two result variables change places.

/** Distinct ways to meet. A program has few, since they are told apart by lines and not by iterations. */
const MAX_INSTANCES = 1024;
const MAX_LINES = 4;

interface Callers {
  readonly posting: Posting;
  readonly ranks: readonly number[];
}

/** The ranks that enter a collective from one chain of the user's lines. */
interface Line {
  readonly key: string;
  readonly site: CallSite;
  readonly rank: number;
  readonly ranks: ReadonlySet<number>;
  variable?: BufferVariable | undefined;
}

/** The collectives of one communicator in which the same ranks came from the same different lines. */
interface Instance {
  readonly posting: Posting;
  readonly lines: readonly Line[];
  lastSequence: number;
  /** The job ended before the other members entered it. */
  readonly isUnfinished: boolean;
}

/** `early` meets `met`, and its ranks make the matching call only in the `later` instance. */
interface Crossing {
  readonly instance: Instance;
  readonly early: Line;
  readonly met: Line;
  readonly later: Instance;
  readonly isShift: boolean;
}

const ownLinesOf = memoized(({ stack }: CallSite): string =>
  stack
    .filter(({ library, location }) => location && !library)
    .map(frameKey)
    .join('\n'),
);

/** Finds collectives that match by their order, but are not the ones that the programmer meant to match. */
export class CrossedCollectives {
  private readonly instances = new Map<string, Instance>();
  private unnamed: Instance[] = [];
  private crossings: Crossing[] = [];

  /** Takes a collective that no further member will enter. */
  add(callers: readonly Callers[], isUnfinished = false): void {
    const fewest = isUnfinished ? 1 : 2;
    const [first] = callers;
    if (!first || callers.length < fewest || first.posting.communicator.remoteMembers) return;
    const groups = groupBy(callers, ({ posting }) => ownLinesOf(posting.site));
    if (groups.size < fewest || groups.has('')) return;
    const lines = [...groups]
      .map(([key, alike]): Line => {
        const ranks = alike.flatMap((group) => group.ranks).sort((a, b) => a - b);
        const rank = ranks[0] ?? 0;
        const { posting } = alike.find((group) => group.ranks.includes(rank)) ?? alike[0];
        return { key, site: posting.site, rank, ranks: new Set(ranks) };
      })
      .sort((a, b) => a.rank - b.rank)
      .slice(0, MAX_LINES);
    const { posting } = first;
    const key = [
      posting.communicator.id,
      posting.root,
      ...lines.flatMap((line) => [line.key, line.rank]),
    ].join();
    const known = this.instances.get(key);
    if (known) known.lastSequence = posting.sequence;
    if (known || this.instances.size === MAX_INSTANCES) return;
    const instance = { posting, lines, lastSequence: posting.sequence, isUnfinished };
    this.instances.set(key, instance);
    this.unnamed.push(instance);
  }

  /** Looks at the collectives that were added since the last time. */
  async update(originsOf: (rank: number) => Promise<readonly BufferOrigin[]>): Promise<void> {
    if (this.unnamed.length === 0) return;
    const origins = new Map<number, Promise<readonly BufferOrigin[]>>();
    for (const { lines, posting } of this.unnamed.splice(0)) {
      for (const line of lines)
        line.variable = resultOf(
          line,
          posting,
          await remember(origins, line.rank, () => originsOf(line.rank)),
        );
    }
    const series = groupBy(this.instances.values(), ({ posting }) => posting.communicator.id);
    this.crossings = [...series.values()].flatMap(firstCrossings);
  }

  get occurrences(): Occurrence[] {
    // Barriers pass no data, and ranks that are in different collectives have a mismatch.
    const passesData = ({ instance, early, met }: Crossing): boolean =>
      (instance.posting.send ?? instance.posting.receive) !== null &&
      callOf(early.site).standardName === callOf(met.site).standardName;
    return this.crossings.filter(passesData).map(occurrenceOf);
  }

  /** Adds the place at which the ranks fell out of step to a mismatch that came later. */
  explain(mismatch: Occurrence, communicator: string, sequence: number): Occurrence {
    const cause = this.crossings.findLast(
      ({ isShift, instance: { posting } }) =>
        isShift && posting.communicator.id === communicator && posting.sequence < sequence,
    );
    if (!cause) return mismatch;
    return {
      ...mismatch,
      sites: [...mismatch.sites, cause.early.site],
      describe: (ranks) =>
        `${mismatch.describe(ranks)} The ranks fell out of step earlier, where ${describeMeeting(cause)}.`,
    };
  }
}

/** The variable that holds the collective's result, if the line always has the same one. */
function resultOf(
  { site, rank }: Line,
  { root }: Posting,
  origins: readonly BufferOrigin[],
): BufferVariable | undefined {
  const own = origins.filter((origin) => origin.site.key === site.key);
  const received = own.filter(({ direction }) => direction === 'receive');
  const variables = (received.length > 0 || rank !== root ? received : own).map((origin) =>
    likelyVariables(origin).find(({ mention }) => mention === 'named'),
  );
  return variables.every((variable) => isSameVariable(variable, variables[0])) ? variables[0] : undefined;
}

function isSameVariable(a: BufferVariable | undefined, b: BufferVariable | undefined): boolean {
  return !!a && !!b && a.name === b.name && a.offset === b.offset;
}

function lineOf({ lines }: Instance, rank: number): Line | undefined {
  return lines.find(({ ranks }) => ranks.has(rank));
}

function crossingsOf(instance: Instance, series: readonly Instance[]): Crossing[] {
  const { root, sequence } = instance.posting;
  // Where the root changes, ranks change lines with their roles.
  const following = series.filter(
    (other) =>
      other !== instance &&
      other.lastSequence > sequence &&
      (root === null || (other.posting.root ?? root) === root),
  );
  return instance.lines.flatMap((early) =>
    instance.lines.flatMap((met) => {
      const isOneResult = isSameVariable(early.variable, met.variable);
      if (
        met === early ||
        (isOneResult && early.variable?.storage !== 'pointer' && early.variable?.storage !== 'vector')
      )
        return [];
      // As in `if (isOwner) … else …`.
      const takeTurns = series.some((other) =>
        other.lines.some(({ key, rank }) => key === early.key && met.ranks.has(rank)),
      );
      return following.flatMap((later): Crossing[] => {
        const [own, other] = [lineOf(later, early.rank), lineOf(later, met.rank)];
        if (!own || own === other || (!other && !later.isUnfinished)) return [];
        const isShift = own.key === met.key && !takeTurns;
        const isSwap =
          !isOneResult &&
          isSameVariable(own.variable, met.variable) &&
          isSameVariable(other?.variable, early.variable);
        return isShift || isSwap ? [{ instance, early, met, later, isShift }] : [];
      });
    }),
  );
}

/** Once ranks are out of step, each collective crosses with the next. Only the first is the cause. */
function firstCrossings(series: readonly Instance[]): Crossing[] {
  const consequences = new Set<Instance>();
  const found: Crossing[] = [];
  for (const instance of series) {
    const crossings = crossingsOf(instance, series);
    const first = crossings.find(({ isShift }) => isShift) ?? crossings[0];
    if (first && !consequences.has(instance)) found.push(first);
    for (const { later } of crossings) consequences.add(later);
    // Inside a loop or a library, ranks that are out of step also take turns at two lines.
    if (consequences.has(instance)) {
      const keys = new Set(instance.lines.map(({ key }) => key));
      for (const other of series) if (other.lines.some(({ key }) => keys.has(key))) consequences.add(other);
    }
  }
  return found;
}

function describeLine({ site, ranks, variable }: Line, among: readonly Line[]): string {
  const place = namePaths(among.map((line) => line.site)).get(site.key) ?? '';
  return `${site.call} (${place})${variable ? ` of ${variable.name}` : ''} on ${nameRanks([...ranks])}`;
}

function describeMeeting({ early, met }: Crossing): string {
  return `${describeLine(early, [early, met])} meets ${describeLine(met, [early, met])}`;
}

function occurrenceOf(crossing: Crossing): Occurrence {
  const { early, met, later, isShift } = crossing;
  const next = [early, met].flatMap(({ rank }) => lineOf(later, rank) ?? []);
  const [own = early, other] = next;
  const then = other
    ? describeMeeting({ ...crossing, early: own, met: other })
    : `${describeLine(own, [early, own])} is left without rank ${met.rank}`;
  return {
    kind: 'collective-order',
    severity: 'info',
    sites: [early, met, ...next].map(({ site }) => site),
    ranks: [...early.ranks, ...met.ranks],
    calls: [early, met].flatMap(({ ranks, site }) => [...ranks].map((rank) => ({ rank, site }))),
    describe: () =>
      `Collectives cross: ${describeMeeting(crossing)}. Later, ${then}. ` +
      `Collectives match by their order, so look for ${isShift ? 'a call that only some ranks make, or for ' : ''}two calls in opposite order.`,
  };
}
