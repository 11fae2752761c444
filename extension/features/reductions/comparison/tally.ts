import type { CallSite } from '../../../core/call-site';
import { reductionOf } from '../../../core/calls';
import type { Capture } from '../../../core/capture';
import { groupBy, remember } from '../../../core/collections';
import { lineKeyOf } from '../../../core/sites';
import { formatElement, placeOf } from '../../../core/wording';
import { KINDS, type Comparison, type Growth, type Kind, type ShownDifference } from './difference';
import { GrowthCurve } from './growth';
import type { Compared, Found } from './outcome';
import type { Judgement } from './values';

/** With fewer calls there is no growth to see. */
const LEAST_POINTS = 3;

interface First {
  /** In run A. */
  readonly time: number;
  readonly found: Found;
  readonly relative: number | null;
}

interface PathTally {
  readonly site: CallSite;
  readonly firsts: Map<Judgement, First>;
  readonly curve: GrowthCurve;
}

interface Entry extends First {
  readonly kind: Kind;
  readonly path: PathTally;
}

type Result = Pick<Comparison, 'differences' | 'earliest' | 'rounding' | 'growth'> & {
  /** Of the first of `differences`, in run A. */
  readonly time: number;
};

/** Collects the first difference of each kind on each call path of run A, and picks the one to start from. */
export class Tally {
  private readonly paths = new Map<string, PathTally>();

  add({ site, callNumber }: Capture, time: number, { differences, relative }: Compared): void {
    const { firsts, curve } = remember(this.paths, site.key, () => ({
      site,
      firsts: new Map<Judgement, First>(),
      curve: new GrowthCurve(),
    }));
    if (relative !== null) curve.add({ callNumber, relative });
    for (const [kind, describe] of differences) {
      if (time < (firsts.get(kind)?.time ?? Infinity))
        firsts.set(kind, { time, found: describe(), relative });
    }
  }

  /** `names` are those of A's paths. */
  result(names: ReadonlyMap<string, string>): Result {
    const entries = [...groupBy(this.paths.values(), ({ site }) => lineKeyOf(site)).values()]
      .flatMap(entriesOf)
      .sort((a, b) => a.time - b.time || a.found.element - b.found.element);
    const byLine = groupBy(entries, ({ path }) => lineKeyOf(path.site));
    const chosen = new Set([...byLine.values()].map((line) => mostTelling(line, ({ kind }) => kind)));
    const lead = mostTelling(entries, ({ kind }) => kind);
    const nameOf = (site: CallSite): string => names.get(site.key) ?? placeOf(site);
    const show = (entry: Entry | undefined): ShownDifference | null => (entry ? shown(entry, nameOf) : null);
    const before = lead?.kind === 'float' ? entries.slice(0, entries.indexOf(lead)) : [];
    const rest = entries.filter((entry) => entry !== lead && chosen.has(entry));
    return {
      differences: [lead, ...rest].flatMap((entry) => show(entry) ?? []),
      earliest: show(entries.find(({ path }) => reductionOf(path.site))),
      rounding: show(before.find(({ kind }) => kind === 'rounding')),
      growth: growthOf(entries, nameOf),
      time: lead?.time ?? Infinity,
    };
  }
}

/** The earliest of the most telling kind. Sizes, integers and bytes tell as much as each other. */
export function mostTelling<Item>(items: readonly Item[], kindOf: (item: Item) => Kind): Item | undefined {
  const rankOf = (item: Item): number =>
    KINDS.indexOf(['integer', 'bytes'].includes(kindOf(item)) ? 'size' : kindOf(item));
  return items.toSorted((a, b) => rankOf(a) - rankOf(b))[0];
}

/** Now and then a time is a round number. */
function entriesOf(line: readonly PathTally[]): Entry[] {
  const possible = line.some(({ firsts }) => firsts.has('timer')) ? 'timer' : 'float';
  return line.flatMap((path) =>
    [...path.firsts].map(([kind, first]) => ({
      ...first,
      path,
      kind: kind === 'possible-timer' ? possible : kind,
    })),
  );
}

/** On the path of the first difference. If that is not called again, on the next that is, a reduction if possible. */
function growthOf(entries: readonly Entry[], nameOf: (site: CallSite) => string): Growth | null {
  const floats = entries.filter(({ kind }) => kind === 'float');
  const reductions = floats.filter(({ path }) => reductionOf(path.site));
  for (const { path, found, relative } of [...floats.slice(0, 1), ...reductions, ...floats]) {
    const from = found.capture.callNumber;
    const { points } = path.curve;
    // The first may have lost its place to a larger one in its stretch.
    if (relative !== null && points.every(({ callNumber }) => callNumber !== from))
      points.push({ callNumber: from, relative });
    if (points.filter(({ callNumber }) => callNumber >= from).length < LEAST_POINTS) continue;
    points.sort((a, b) => a.callNumber - b.callNumber);
    return { call: path.site.call, location: path.site.location, place: nameOf(path.site), points, from };
  }
  return null;
}

function shown({ kind, found }: Entry, nameOf: (site: CallSite) => string): ShownDifference {
  const { capture, element, field, a, b, cause, explanation, textA, textB } = found;
  const { site, process, callNumber } = capture;
  const { call, location, stack, key: siteKey } = site;
  return {
    difference: { kind, call, location, rank: process.rank, element, a, b, callNumber, cause, explanation },
    place: nameOf(site),
    stack,
    siteKey,
    process: process.id,
    in: found.in,
    element: formatElement(element, field),
    textA,
    textB,
  };
}
