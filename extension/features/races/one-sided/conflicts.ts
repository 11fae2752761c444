// Which two accesses MPI does not allow at the same time.
import { memoized, remember } from '../../../core/collections';
import type { Datatype, NamedDatatype } from '../../../core/datatype';
import type { AccessRecord } from '../../../core/one-sided';
import { type Run, runsOf } from '../../../layout/byte-runs';
import { packedLayout } from '../../../layout/datatype-layout';
import { leafAt } from '../../../layout/leaves';
import { isFloating } from '../../../layout/scalars';
import type { Access } from './rank-history';

const MAX_REMEMBERED_COUNTS = 64;

/** Accesses of one rank and site that differ only in their time. `start` and `end` bound their bytes in the window. */
export interface Alike extends Run {
  readonly accesses: readonly [Access, ...Access[]];
  readonly offset: number;
  /** From `offset`, ascending. */
  readonly runs: readonly Run[];
}

/** `plain`: one of them writes, and they are not both accumulates. The others say how two accumulates differ. */
export type Conflict = 'plain' | 'operator' | 'type' | 'alignment';

export interface SharedBytes extends Run {
  /** Fewer than from `start` to `end`, if there are gaps. */
  readonly bytes: number;
  /** Between the starts of the first two runs that overlap. */
  readonly shift: number;
}

const ids = { next: 0 };
const idOf = memoized<object, number>(() => ids.next++);

export function signatureOf({ origin, record }: Access): string {
  const { site, displacement, count, datatype, operator, mode, access, isOwnBuffer } = record;
  return `${origin.process.rank} ${idOf(site)} ${displacement} ${count} ${idOf(datatype)} ${operator ?? ''} ${mode} ${access} ${isOwnBuffer}`;
}

const runsByCount = memoized<Datatype, Map<number, Run[]>>(() => new Map());

/** `unit` is the target's displacement unit. */
export function alikeOf(accesses: Alike['accesses'], unit: number): Alike {
  const { displacement, datatype, count, isOwnBuffer } = accesses[0].record;
  const known = runsByCount(datatype);
  if (known.size > MAX_REMEMBERED_COUNTS) known.clear();
  const runs = remember(known, count, () => runsOf(datatype, count).sort((a, b) => a.start - b.start));
  const offset = displacement * (isOwnBuffer ? 1 : unit);
  return {
    accesses,
    offset,
    runs,
    start: offset + (runs[0]?.start ?? 0),
    end: offset + (runs.at(-1)?.end ?? 0),
  };
}

export function isAtomic({ access }: AccessRecord): boolean {
  return access !== 'put' && access !== 'get';
}

export function writes({ access, operator }: AccessRecord): boolean {
  return access !== 'get' && operator !== 'MPI_NO_OP';
}

/** Whether they conflict, should they have bytes in common. */
export function conflictOf(first: Alike, second: Alike): Conflict | undefined {
  const [{ origin, record: a }] = first.accesses;
  const [{ origin: other, record: b }] = second.accesses;
  if (!writes(a) && !writes(b)) return undefined;
  // The probe compares one rank's own buffers itself.
  if (origin === other && a.isOwnBuffer && b.isOwnBuffer) return undefined;
  if (origin !== other && (a.mode === 'exclusiveLock' || b.mode === 'exclusiveLock')) return undefined;
  if (!isAtomic(a) || !isAtomic(b)) return 'plain';
  const [typeA, typeB] = [basicTypeOf(a.datatype), basicTypeOf(b.datatype)];
  if (!typeA || !typeB) return undefined;
  if (kindOf(typeA) !== kindOf(typeB)) return 'type';
  if (!typeA.pair && (first.start - second.start) % typeA.size !== 0) return 'alignment';
  if (origin === other && !a.isUnordered) return undefined;
  // A compare-and-swap has no operator, and is meant to be used beside any.
  const differ = a.operator !== b.operator && a.operator !== null && b.operator !== null;
  return differ && writes(a) && writes(b) ? 'operator' : undefined;
}

/** Undefined if they have none in common, or only whole elements of accumulates that may overlap. */
export function sharedBytes(a: Alike, b: Alike, conflict: Conflict): SharedBytes | undefined {
  let shared: SharedBytes | undefined;
  for (let left = 0, right = 0; ;) {
    const [x, y] = [a.runs[left], b.runs[right]];
    if (!x || !y) break;
    const start = Math.max(a.offset + x.start, b.offset + y.start);
    const end = Math.min(a.offset + x.end, b.offset + y.end);
    if (start < end) {
      const { bytes, ...first } = shared ?? {
        start,
        bytes: 0,
        shift: a.offset + x.start - b.offset - y.start,
      };
      shared = { ...first, end, bytes: bytes + end - start };
    }
    if (end === a.offset + x.end) left++;
    else right++;
  }
  const size = basicTypeOf(a.accesses[0].record.datatype)?.size ?? 1;
  return conflict === 'alignment' && shared && shared.shift % size === 0 ? undefined : shared;
}

/** An accumulate's datatype is made of one predefined type. */
export const basicTypeOf = memoized((datatype: Datatype): NamedDatatype | undefined => {
  if (datatype.kind === 'named') return datatype;
  const block = datatype.merged ?? datatype.blocks.find((each) => each.count * each.datatype.size > 0);
  return block && basicTypeOf(block.datatype);
});

/** Integers of one size count as one type, which programs in several languages name in several ways. */
const kindOf = memoized((type: NamedDatatype): string => {
  const scalar = leafAt(packedLayout(type), 0)?.scalar;
  return `${type.size} ${scalar?.size ?? 0} ${scalar !== undefined && isFloating(scalar)}`;
});
