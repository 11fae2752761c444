import { formatRanks, nameRanks } from '../../../core/rank-set';
import { countOf } from '../../../core/wording';
import { isSigned } from '../../../layout/scalars';
import type { Row } from '../cells';
import { rangeOf } from '../reducers/integer-operations';
import { blameFor } from './blame';
import { FindingContext } from './context';
import type { Evidence, Symptom } from './inspect';
import type { Occurrence } from './occurrence';
import { holdsNaN } from './quick-check';

const MAX_ELEMENT_LIST_LENGTH = 80;
/** Unsigned types of at least this size are assumed to wrap on purpose. */
const CHECKSUM_BYTES = 4;
const CLOCK_SLACK_SECONDS = 3600;

export const TRACE_NAN =
  'Look at how that value is computed; trapping invalid operations stops a program at the first NaN.';

const BUFFER_MODIFIED_HINT =
  'Most likely the program wrote to a buffer before the request completed. If it did not, make the call blocking to have the library checked.';

export function mayHideNaN(operator: string): boolean {
  return /^MPI_(MIN|MAX)/.test(operator);
}

/** `unixTime` is when the reduction was called. */
export function occurrencesOf(symptoms: ReadonlyMap<Symptom, Evidence>, unixTime: number): Occurrence[] {
  const of = (symptom: Symptom, make: (evidence: Evidence) => Occurrence | undefined): Occurrence[] => {
    const evidence = symptoms.get(symptom);
    const occurrence = evidence && make(evidence);
    return occurrence ? [occurrence] : [];
  };
  const [nan] = [...of('nan-input', nanInput), ...of('nan-arose', nanArose)];
  const outOfRange = (evidence: Evidence): Occurrence => integerOverflow(evidence, symptoms, unixTime);
  const [overflow] = [
    ...of('overflowed', floatOverflow),
    ...of('saturated', outOfRange),
    ...of('wrapped', outOfRange),
  ];
  const [wrong] = [
    ...of('wrong', wrongResult),
    ...(symptoms.has('disagree') ? [] : of('differs', differsFromReplay)),
  ];
  const [disagree] = of('disagree', (evidence) => ranksDisagree(evidence, symptoms));
  return [nan, overflow, wrong, disagree].filter((occurrence) => occurrence !== undefined);
}

function nanInput(evidence: Evidence): Occurrence {
  const context = new FindingContext(evidence);
  const { chunk, cell, rows } = evidence;
  return context.occurrence('reduction-nan', context.isUserDefined ? 'warning' : 'error', rows, () => {
    const holders = chunk.rows.filter(({ result }) => result.has(cell));
    const withoutNaN = holders.filter(({ result }) => !holdsNaN(chunk.cell, result, cell));
    const hides = mayHideNaN(context.op) && withoutNaN.length > 0;
    return (
      `A NaN enters ${context.op} from ${nameRanks(rows.map(({ member }) => member.rank))}, in ${context.element} of ` +
      `${context.call}.${evidence.count > 1 ? ` ${countOf(evidence.count, 'element')} of this call have one.` : ''}` +
      `${hides ? ` The result hides it: ${context.values(withoutNaN, 'result')}.` : ''} ${TRACE_NAN}`
    );
  });
}

function nanArose(evidence: Evidence): Occurrence {
  const context = new FindingContext(evidence);
  const { sources } = context;
  const infinite = sources.filter((row) => context.text(row, 'input').includes('Infinity'));
  const remedy = context.isUserDefined
    ? 'Look at what the function computes from these values.'
    : 'Opposite infinities in a sum, or zero times infinity, give NaN: look at where the infinity comes from.';
  return context.occurrence(
    'reduction-nan',
    context.isUserDefined ? 'warning' : 'error',
    infinite.length > 0 ? infinite : sources,
    () =>
      `A NaN arises in ${context.op}, in ${context.element} of ${context.call}, from inputs without one: ` +
      `${context.values(sources, 'input')}. ${remedy}`,
  );
}

function floatOverflow(evidence: Evidence): Occurrence {
  const context = new FindingContext(evidence);
  return context.occurrence('reduction-overflow', 'error', contributors(context), () => {
    const { exact, expected } = context.expectation;
    const value = exact
      ? `The exact value is ${exact}`
      : `The exact value, ${expected}, fits, but a partial result did not`;
    return (
      `${context.op} overflows ${context.type} in ${context.call}: ${context.element} becomes ` +
      `${context.text(context.row, 'result')} from finite inputs, ${context.values(context.sources, 'input')}. ${value}. ` +
      'Scale the values, or reduce a wider type.'
    );
  });
}

function integerOverflow(
  evidence: Evidence,
  symptoms: ReadonlyMap<Symptom, Evidence>,
  unixTime: number,
): Occurrence {
  const context = new FindingContext(evidence);
  const scalar = evidence.chunk.cell;
  const intention = whyIntended(context, unixTime);
  return context.occurrence('reduction-overflow', intention ? 'info' : 'error', contributors(context), () => {
    const { exact, expected } = context.expectation;
    const range = scalar.kind === 'scalar' ? rangeOf(scalar) : { least: 0, greatest: 0 };
    const outcomes = (['saturated', 'wrapped'] as const).flatMap((outcome) => {
      const where = symptoms.get(outcome);
      if (!where) return [];
      const result = new FindingContext(where).text(where.rows[0], 'result');
      return `${listElements(where)} ${outcome}${where.count > 1 ? ', the first' : ''} ${outcome === 'wrapped' ? 'to' : 'at'} ${result}`;
    });
    return (
      `${context.op} overflows ${context.type} in ${context.call}: the exact ${context.op === 'MPI_SUM' ? 'sum' : 'product'} ` +
      `of ${context.element} is ${exact ?? expected} (${context.values(context.sources, 'input')}), and ` +
      `${exact ? 'the type holds' : 'a partial sum left the range'} ${range.least} to ${range.greatest}. ` +
      `In the result, ${outcomes.join('; ')}. ` +
      (intention ? `${intention}; otherwise reduce a wider type.` : 'Reduce a wider type.')
    );
  });
}

/** Why this wraparound is probably intended, or null. */
function whyIntended(
  { evidence: { chunk, cell }, sources }: FindingContext,
  unixTime: number,
): string | null {
  const scalar = chunk.cell;
  if (scalar.kind === 'scalar' && !isSigned(scalar) && scalar.size >= CHECKSUM_BYTES) {
    return 'That is usual in a checksum or a hash';
  }
  const isClock = ({ input }: Row): boolean =>
    Math.abs(Number(input.at(cell)) - unixTime) < CLOCK_SLACK_SECONDS;
  return sources.every(isClock)
    ? 'The inputs are the time of day, so that is harmless in a random seed'
    : null;
}

function wrongResult(evidence: Evidence): Occurrence | undefined {
  const context = new FindingContext(evidence);
  const blame = blameFor(context);
  if (blame === 'program') return undefined;
  const details = (): string =>
    `${context.op} of ${context.type} in ${context.call}: ${context.element} comes out wrong, as ` +
    `${context.values(evidence.rows, 'result')}, where ${context.expectation.expected} is expected from the inputs ` +
    `(${context.values(context.sources, 'input')}).${context.others}`;
  if (blame === 'either') {
    return context.occurrence(
      'buffer-modified',
      'error',
      evidence.rows,
      () => `The result is not that of ${details()} ${BUFFER_MODIFIED_HINT}`,
    );
  }
  return context.occurrence(
    'reduction-wrong-result',
    'error',
    evidence.rows,
    () =>
      `${context.capture.process.mpi?.library ?? 'The MPI library'} gives a wrong result for ${details()} ` +
      'The library is at fault. Use a newer version of it, or reduce another type.',
  );
}

function differsFromReplay(evidence: Evidence): Occurrence {
  const context = new FindingContext(evidence);
  return context.occurrence(
    'reduction-wrong-result',
    'info',
    evidence.rows,
    () =>
      `In ${context.call}, ${context.element} is ${context.values(evidence.rows, 'result')}, but ${context.op} gives ` +
      `${context.expectation.expected} in rank order. Its result depends on the order or the grouping, which ` +
      `${context.capture.process.mpi?.library ?? 'the MPI library'} is free to choose. Make it associative, and ` +
      'declare it commutative only if it is.',
  );
}

function ranksDisagree(evidence: Evidence, symptoms: ReadonlyMap<Symptom, Evidence>): Occurrence | undefined {
  const context = new FindingContext(evidence);
  const { chunk, cell } = evidence;
  const blame = blameFor(context);
  if (blame === 'program') return undefined;
  let cause =
    blame === 'library' ? 'The library is at fault, or the value overflowed.' : BUFFER_MODIFIED_HINT;
  if (context.isUserDefined)
    cause = `Check that ${context.op} sets every field, and is commutative if it was declared so.`;
  else if (symptoms.has('nan-input')) cause = 'MPI promises nothing for a NaN input: remove the NaN.';
  const group = chunk.rows.filter(
    ({ member, result }) => member.group === context.row?.member.group && result.has(cell),
  );
  return context.occurrence(
    'reduction-ranks-disagree',
    context.isUserDefined ? 'warning' : 'error',
    evidence.rows,
    () =>
      `Ranks get different results from ${context.call}: ${context.element} is ${context.values(group, 'result')}. ` +
      `Ranks that branch on it will part ways. ${cause}`,
  );
}

/** The rows whose input is not the operator's identity. */
function contributors(context: FindingContext): Row[] {
  const neutral = context.op === 'MPI_SUM' ? '0' : '1';
  return context.sources.filter((row) => context.text(row, 'input') !== neutral);
}

/** `elements 0–31`, or their number if the list would be long. */
function listElements({ cells, count, chunk }: Evidence): string {
  const list = formatRanks(cells.map((cell) => Math.floor(cell / chunk.perElement)));
  if (count > cells.length || list.length > MAX_ELEMENT_LIST_LENGTH) return countOf(count, 'element');
  return `${count === 1 ? 'element' : 'elements'} ${list}`;
}
