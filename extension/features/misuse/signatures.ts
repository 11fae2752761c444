import { memoized } from '../../core/collections';
import type { Datatype, NamedDatatype } from '../../core/datatype';
import { bytesOf, type Amount } from '../../core/events';
import { formatCount } from '../../core/wording';
import { predefinedType } from '../../layout/predefined';

/** Signatures are compared up to this many changes of basic type. */
const MAX_RUNS = 4096;
const MAX_RUNS_IN_KEY = 256;

interface Run {
  readonly type: NamedDatatype;
  bytes: number;
}

/** One element's type signature, or its start unless `whole`. */
interface Signature {
  readonly runs: Run[];
  whole: boolean;
}

export interface Difference {
  readonly offset: number;
  readonly sent: string;
  readonly received: string;
  /** MPI forbids the mismatch, but between machines of one architecture the bits keep their meaning. */
  readonly benign: boolean;
}

const signatures = new WeakMap<Datatype, Signature>();
const differences = new WeakMap<Datatype, WeakMap<Datatype, readonly Difference[]>>();

/** `3 × MPI_INT`. */
export function describeAmount({ count, datatype }: Amount): string {
  return `${formatCount(count)} × ${datatype ? nameOf(datatype) : 'an unknown datatype'}`;
}

export function nameOf(datatype: Datatype): string {
  return datatype.kind === 'named'
    ? datatype.name
    : datatype.name || `a derived datatype (${datatype.combiner})`;
}

/** The worst disagreement of basic types within the bytes that both amounts have. */
export function compareSignatures(sent: Amount, received: Amount): Difference | undefined {
  if (!sent.datatype || !received.datatype) return undefined;
  const known = differences.get(sent.datatype) ?? new WeakMap<Datatype, readonly Difference[]>();
  differences.set(sent.datatype, known);
  const found =
    known.get(received.datatype) ?? differencesOf(signatureOf(sent.datatype), signatureOf(received.datatype));
  known.set(received.datatype, found);
  const shared = Math.min(bytesOf(sent), bytesOf(received));
  return found.findLast(({ offset }) => offset < shared);
}

/** Types with the same key have no difference, whatever their counts. */
export const signatureKeyOf = memoized((datatype: Datatype): unknown => {
  const { runs, whole } = signatureOf(datatype);
  if (!whole || runs.length > MAX_RUNS_IN_KEY) return datatype;
  return runs.map(({ type, bytes }) => (runs.length > 1 ? `${type.name} ${bytes}` : type.name)).join();
});

/** A clause to follow the two amounts, unless they show the difference themselves. */
export function explainDifference(
  { offset, sent, received }: Difference,
  a: Pick<Amount, 'datatype'>,
  b: Pick<Amount, 'datatype'>,
): string {
  const plain = [a, b].every(({ datatype }) => datatype?.kind === 'named' && !datatype.pair);
  return plain ? '' : `: at byte ${formatCount(offset)}, ${sent} meets ${received}`;
}

/** The first benign difference, if it comes first, and the first harmful one. */
function differencesOf(sent: Signature, received: Signature): Difference[] {
  const found: Difference[] = [];
  const sentRuns = repeated(sent);
  const receivedRuns = repeated(received);
  let left = sentRuns.next().value;
  let right = receivedRuns.next().value;
  for (let offset = 0; left && right && offset < Infinity;) {
    const likeness = compareBasicTypes(left.type, right.type);
    if (likeness === 'different' || (likeness === 'alike' && found.length === 0)) {
      found.push({ offset, sent: left.type.name, received: right.type.name, benign: likeness === 'alike' });
    }
    if (likeness === 'different') break;
    offset = Math.min(left.end, right.end);
    if (left.end === offset) left = sentRuns.next().value;
    if (right.end === offset) right = receivedRuns.next().value;
  }
  return found;
}

function* repeated({ runs, whole }: Signature): Generator<{ type: NamedDatatype; end: number }, undefined> {
  let end = 0;
  for (let index = 0; index < (whole ? MAX_RUNS : runs.length); index++) {
    const run = runs[index % runs.length];
    if (!run) return;
    end = whole && runs.length === 1 ? Infinity : end + run.bytes;
    yield { type: run.type, end };
  }
}

function compareBasicTypes(a: NamedDatatype, b: NamedDatatype): 'same' | 'alike' | 'different' {
  const [first, second] = [predefinedType(a.name), predefinedType(b.name)];
  // A library's own types are not judged, and MPI_PACKED matches anything.
  if (!first || !second || first === second || [a.name, b.name].includes('MPI_PACKED')) return 'same';
  if (first.typeClass === 'byte' || second.typeClass === 'byte') return 'alike';
  const isReal = ({ encoding }: typeof first): boolean => encoding === 'float' || encoding === 'x87';
  const width = ({ size }: NamedDatatype, { typeClass }: typeof first): number =>
    typeClass === 'complex' ? size / 2 : size;
  return isReal(first) === isReal(second) && width(a, first) === width(b, second) ? 'alike' : 'different';
}

function signatureOf(datatype: Datatype): Signature {
  const known = signatures.get(datatype);
  if (known) return known;
  const signature: Signature = { runs: [], whole: true };
  if (datatype.kind === 'derived') {
    const round: Signature = { runs: [], whole: true };
    for (const block of datatype.merged ? [datatype.merged] : datatype.blocks)
      append(round, signatureOf(block.datatype), block.count);
    append(signature, round, datatype.repeat);
  } else if (datatype.pair) {
    append(signature, signatureOf(datatype.pair.value), 1);
    append(signature, signatureOf(datatype.pair.index), 1);
  } else if (datatype.size > 0) {
    signature.runs.push({ type: datatype, bytes: datatype.size });
  }
  signatures.set(datatype, signature);
  return signature;
}

function append(signature: Signature, part: Signature, times: number): void {
  if (part.runs.length === 0) return;
  const uniform = part.whole && part.runs.length === 1;
  for (let round = 0; signature.whole && round < (uniform ? Math.min(1, times) : times); round++) {
    for (const { type, bytes } of part.runs) {
      const last = signature.runs.at(-1);
      const added = uniform ? bytes * times : bytes;
      if (last?.type.name === type.name) last.bytes += added;
      else signature.runs.push({ type, bytes: added });
    }
    signature.whole = part.whole && signature.runs.length < MAX_RUNS;
  }
}
