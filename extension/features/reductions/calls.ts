import { memoized } from '../../core/collections';
import type { CallSite, JobSnapshot, Operator } from '../../core/job';
import { placeOf } from '../../core/wording';

/** Who gets which part of the result. A call's nonblocking, persistent and large-count forms share one. */
export type Shape = 'reduce' | 'allreduce' | 'reduce_scatter' | 'reduce_scatter_block' | 'scan' | 'exscan';

const REDUCTION =
  /^mpix?_(i?)(reduce|allreduce|reduce_scatter|reduce_scatter_block|scan|exscan)(_init)?(?:_c)?$/;

const shapes = new Map<string, Shape | null>();

/** Null for a call that is not a reduction. */
export function shapeOf(call: string): Shape | null {
  let shape = shapes.get(call);
  if (shape === undefined) {
    shape = (REDUCTION.exec(call.toLowerCase())?.[2] as Shape | undefined) ?? null;
    shapes.set(call, shape);
  }
  return shape;
}

export function isBlocking(call: string): boolean {
  const [, immediate, , persistent] = REDUCTION.exec(call.toLowerCase()) ?? [];
  return !immediate && !persistent;
}

export function isPersistent(call: string): boolean {
  return REDUCTION.exec(call.toLowerCase())?.[3] !== undefined;
}

export const reductionSites = memoized(({ processes }: JobSnapshot): readonly CallSite[] => {
  const sites = new Map<string, CallSite>();
  for (const process of processes) for (const { site } of process.sites) sites.set(site.key, site);
  return [...sites.values()].filter(({ call }) => shapeOf(call) !== null);
});

/** `MPI_Allreduce at solver.c:9`. */
export function nameCall(site: CallSite): string {
  return `${site.call} at ${placeOf(site)}`;
}

/** MPI's name, or that of the program's function. */
export function operatorName(operator: Operator | null): string {
  if (!operator) return 'unknown operator';
  return operator.kind === 'predefined' ? operator.name : (operator.symbol.caller ?? 'user-defined operator');
}

/** `place` is `solver.c`, `src/solver.c` or `solver.c:9`; for code without lines, what `placeOf` gives. */
export function isAt(site: CallSite, place: string): boolean {
  const { location } = site;
  if (!location) {
    const address = placeOf({ ...site, caller: null });
    return place === site.caller || place === address || place.endsWith(` (${address})`);
  }
  const tail = place.startsWith('/') ? place : `/${place.replace(/^(\.\.?\/)+/, '')}`;
  return [`/${location.file}`, `/${location.file}:${location.line}`].some((whole) => whole.endsWith(tail));
}
