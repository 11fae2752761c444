import { formatRanks, nameRanks } from '../../../core/rank-set';
import { countOf } from '../../../core/wording';
import { isSigned } from '../../../layout/scalars';
import type { Row } from '../cells';
import { rangeOf } from '../reducers/integer-operations';
import { blameFor } from './blame';
import type { Incident } from './incident';
import type { Evidence, Symptom } from './inspect';
import { holdsNaN } from './quick-check';
import { Subject } from './subject';

const LONGEST_ELEMENT_LIST = 80;
/** Unsigned types of at least this size are assumed to wrap on purpose. */
const CHECKSUM_BYTES = 4;
const CLOCK_SLACK_SECONDS = 3600;

export const TRACE_NAN =
  'Look at how that value is computed; trapping invalid operations stops a program at the first NaN.';

const TOUCHED =
  'Most likely the program wrote to a buffer before the request completed. If it did not, make the call blocking to have the library checked.';

export function mayHideNaN(operator: string): boolean {
  return /^MPI_(MIN|MAX)/.test(operator);
}

/** `unixTime` is when the reduction was called. */
export function incidentsOf(symptoms: ReadonlyMap<Symptom, Evidence>, unixTime: number): Incident[] {
  const of = (symptom: Symptom, make: (evidence: Evidence) => Incident | undefined): Incident[] => {
    const evidence = symptoms.get(symptom);
    const incident = evidence && make(evidence);
    return incident ? [incident] : [];
  };
  const [nan] = [...of('nan-input', nanInput), ...of('nan-arose', nanArose)];
  const outOfRange = (evidence: Evidence): Incident => integerOverflow(evidence, symptoms, unixTime);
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
  return [nan, overflow, wrong, disagree].filter((incident) => incident !== undefined);
}

function nanInput(evidence: Evidence): Incident {
  const subject = new Subject(evidence);
  const { window, cell, rows } = evidence;
  return subject.incident('reduction-nan', subject.isUsers ? 'warning' : 'error', rows, () => {
    const holders = window.rows.filter(({ result }) => result.has(cell));
    const blind = holders.filter(({ result }) => !holdsNaN(window.cell, result, cell));
    const hides = mayHideNaN(subject.op) && blind.length > 0;
    return (
      `A NaN enters ${subject.op} from ${nameRanks(rows.map(({ member }) => member.rank))}, in ${subject.element} of ` +
      `${subject.call}.${evidence.count > 1 ? ` ${countOf(evidence.count, 'element')} of this call have one.` : ''}` +
      `${hides ? ` The result hides it: ${subject.values(blind, 'result')}.` : ''} ${TRACE_NAN}`
    );
  });
}

function nanArose(evidence: Evidence): Incident {
  const subject = new Subject(evidence);
  const { sources } = subject;
  const infinite = sources.filter((row) => subject.text(row, 'input').includes('Infinity'));
  const remedy = subject.isUsers
    ? 'Look at what the function computes from these values.'
    : 'Opposite infinities in a sum, or zero times infinity, give NaN: look at where the infinity comes from.';
  return subject.incident(
    'reduction-nan',
    subject.isUsers ? 'warning' : 'error',
    infinite.length > 0 ? infinite : sources,
    () =>
      `A NaN arises in ${subject.op}, in ${subject.element} of ${subject.call}, from inputs without one: ` +
      `${subject.values(sources, 'input')}. ${remedy}`,
  );
}

function floatOverflow(evidence: Evidence): Incident {
  const subject = new Subject(evidence);
  return subject.incident('reduction-overflow', 'error', contributors(subject), () => {
    const { exact, expected } = subject.expectation;
    const value = exact
      ? `The exact value is ${exact}`
      : `The exact value, ${expected}, fits, but a partial result did not`;
    return (
      `${subject.op} overflows ${subject.type} in ${subject.call}: ${subject.element} becomes ` +
      `${subject.text(subject.row, 'result')} from finite inputs, ${subject.values(subject.sources, 'input')}. ${value}. ` +
      'Scale the values, or reduce a wider type.'
    );
  });
}

function integerOverflow(
  evidence: Evidence,
  symptoms: ReadonlyMap<Symptom, Evidence>,
  unixTime: number,
): Incident {
  const subject = new Subject(evidence);
  const scalar = evidence.window.cell;
  const excuse = whyMeant(subject, unixTime);
  return subject.incident('reduction-overflow', excuse ? 'info' : 'error', contributors(subject), () => {
    const { exact, expected } = subject.expectation;
    const range = scalar.kind === 'scalar' ? rangeOf(scalar) : { least: 0, greatest: 0 };
    const fates = (['saturated', 'wrapped'] as const).flatMap((fate) => {
      const where = symptoms.get(fate);
      if (!where) return [];
      const result = new Subject(where).text(where.rows[0], 'result');
      return `${listElements(where)} ${fate}${where.count > 1 ? ', the first' : ''} ${fate === 'wrapped' ? 'to' : 'at'} ${result}`;
    });
    return (
      `${subject.op} overflows ${subject.type} in ${subject.call}: the exact ${subject.op === 'MPI_SUM' ? 'sum' : 'product'} ` +
      `of ${subject.element} is ${exact ?? expected} (${subject.values(subject.sources, 'input')}), and ` +
      `${exact ? 'the type holds' : 'a partial sum left the range'} ${range.least} to ${range.greatest}. ` +
      `In the result, ${fates.join('; ')}. ` +
      (excuse ? `${excuse}; otherwise reduce a wider type.` : 'Reduce a wider type.')
    );
  });
}

/** Why this wraparound is probably intended, or null. */
function whyMeant({ evidence: { window, cell }, sources }: Subject, unixTime: number): string | null {
  const scalar = window.cell;
  if (scalar.kind === 'scalar' && !isSigned(scalar) && scalar.size >= CHECKSUM_BYTES) {
    return 'That is usual in a checksum or a hash';
  }
  const isClock = ({ input }: Row): boolean =>
    Math.abs(Number(input.at(cell)) - unixTime) < CLOCK_SLACK_SECONDS;
  return sources.every(isClock)
    ? 'The inputs are the time of day, so that is harmless in a random seed'
    : null;
}

function wrongResult(evidence: Evidence): Incident | undefined {
  const subject = new Subject(evidence);
  const blame = blameFor(subject);
  if (blame === 'program') return undefined;
  const particulars = (): string =>
    `${subject.op} of ${subject.type} in ${subject.call}: ${subject.element} comes out wrong, as ` +
    `${subject.values(evidence.rows, 'result')}, where ${subject.expectation.expected} is expected from the inputs ` +
    `(${subject.values(subject.sources, 'input')}).${subject.others}`;
  if (blame === 'either') {
    return subject.incident(
      'buffer-modified',
      'error',
      evidence.rows,
      () => `The result is not that of ${particulars()} ${TOUCHED}`,
    );
  }
  return subject.incident(
    'reduction-wrong-result',
    'error',
    evidence.rows,
    () =>
      `${subject.capture.process.mpi?.library ?? 'The MPI library'} gives a wrong result for ${particulars()} ` +
      'The library is at fault. Use a newer version of it, or reduce another type.',
  );
}

function differsFromReplay(evidence: Evidence): Incident {
  const subject = new Subject(evidence);
  return subject.incident(
    'reduction-wrong-result',
    'info',
    evidence.rows,
    () =>
      `In ${subject.call}, ${subject.element} is ${subject.values(evidence.rows, 'result')}, but ${subject.op} gives ` +
      `${subject.expectation.expected} in rank order. Its result depends on the order or the grouping, which ` +
      `${subject.capture.process.mpi?.library ?? 'the MPI library'} is free to choose. Make it associative, and ` +
      'declare it commutative only if it is.',
  );
}

function ranksDisagree(evidence: Evidence, symptoms: ReadonlyMap<Symptom, Evidence>): Incident | undefined {
  const subject = new Subject(evidence);
  const { window, cell } = evidence;
  const blame = blameFor(subject);
  if (blame === 'program') return undefined;
  let cause = blame === 'library' ? 'The library is at fault, or the value overflowed.' : TOUCHED;
  if (subject.isUsers)
    cause = `Check that ${subject.op} sets every field, and is commutative if it was declared so.`;
  else if (symptoms.has('nan-input')) cause = 'MPI promises nothing for a NaN input: remove the NaN.';
  const group = window.rows.filter(
    ({ member, result }) => member.group === subject.row?.member.group && result.has(cell),
  );
  return subject.incident(
    'reduction-ranks-disagree',
    subject.isUsers ? 'warning' : 'error',
    evidence.rows,
    () =>
      `Ranks get different results from ${subject.call}: ${subject.element} is ${subject.values(group, 'result')}. ` +
      `Ranks that branch on it will part ways. ${cause}`,
  );
}

/** The rows whose input is not the operator's identity. */
function contributors(subject: Subject): Row[] {
  const neutral = subject.op === 'MPI_SUM' ? '0' : '1';
  return subject.sources.filter((row) => subject.text(row, 'input') !== neutral);
}

/** `elements 0–31`, or their number if the list would be long. */
function listElements({ cells, count, window }: Evidence): string {
  const list = formatRanks(cells.map((cell) => Math.floor(cell / window.perElement)));
  if (count > cells.length || list.length > LONGEST_ELEMENT_LIST) return countOf(count, 'element');
  return `${count === 1 ? 'element' : 'elements'} ${list}`;
}
