import type { Capture } from '../../../core/capture';
import type { FindingKind, Severity } from '../../../core/finding';
import { nameRanks } from '../../../core/rank-set';
import { countOf, nthCall } from '../../../core/wording';
import { datatypeName } from '../../../layout/datatype-layout';
import { nameCall, operatorName } from '../calls';
import { formatCell } from '../cell-values';
import { nameCell, type Row } from '../cells';
import { expectationsAt } from '../expected';
import { sourcesOf } from '../fold';
import { captureOf } from '../reduction';
import type { Evidence } from './inspect';
import type { Occurrence } from './occurrence';

const NAMED_VALUES = 6;

/** The names and values that the message of a finding about one cell is built from. */
export class FindingContext {
  readonly capture: Capture;
  readonly row: Row | undefined;

  constructor(
    readonly evidence: Evidence,
    capture?: Capture,
  ) {
    [this.row] = evidence.rows;
    this.capture = capture ?? (this.row && captureOf(this.row.member)) ?? evidence.chunk.reduction.capture;
  }

  get isUserDefined(): boolean {
    return this.capture.operator?.kind === 'user';
  }

  get op(): string {
    return operatorName(this.capture.operator);
  }

  get type(): string {
    return datatypeName(this.capture.datatype);
  }

  get call(): string {
    return `${nthCall(this.capture.callNumber)} of ${nameCall(this.capture.site, this.capture.process)}`;
  }

  get element(): string {
    return `element ${nameCell(this.evidence.chunk, this.evidence.cell)}`;
  }

  get others(): string {
    const { count } = this.evidence;
    return count > 1 ? ` So ${count === 2 ? 'does' : 'do'} ${countOf(count - 1, 'more element')}.` : '';
  }

  get sources(): Row[] {
    return this.row ? sourcesOf(this.evidence.chunk, this.row) : [];
  }

  get expectation(): { expected: string; exact: string | null } {
    const { chunk, cell } = this.evidence;
    const expectation = this.row && expectationsAt(chunk, cell).get(this.row);
    return {
      expected: formatCell(chunk.cell, expectation?.value) ?? '?',
      exact: expectation?.outOfRange ?? null,
    };
  }

  text(row: Row | undefined, side: 'input' | 'result'): string {
    return formatCell(this.evidence.chunk.cell, row?.[side].at(this.evidence.cell)) ?? '?';
  }

  /** `200 on ranks 0–3; 7 on rank 4`. */
  values(rows: readonly Row[], side: 'input' | 'result'): string {
    const clusters = new Map<string, number[]>();
    for (const row of rows) {
      const text = this.text(row, side);
      clusters.set(text, [...(clusters.get(text) ?? []), row.member.rank]);
    }
    const named = [...clusters]
      .slice(0, NAMED_VALUES)
      .map(([text, ranks]) => `${text} on ${nameRanks(ranks)}`);
    return (
      named.join('; ') +
      (clusters.size > NAMED_VALUES ? `; and ${countOf(clusters.size - NAMED_VALUES, 'other value')}` : '')
    );
  }

  occurrence(
    kind: FindingKind,
    severity: Severity,
    culprits: readonly Row[],
    describe: () => string,
  ): Occurrence {
    const { site, process, communicator, sequence, time, operator, callNumber } = this.capture;
    const places = [
      ...culprits.map(({ member }) => captureOf(member)?.site.location),
      operator?.kind === 'user' ? operator.symbol.location : null,
    ];
    return {
      kind,
      severity,
      site,
      call: { rank: process.rank, number: callNumber, cell: this.evidence.cell },
      series: `${process.world}/${communicator?.id ?? ''}`,
      sequence,
      time,
      ranks: culprits.map(({ member }) => member.rank),
      related: places.flatMap((place) => place ?? []),
      describe,
    };
  }
}
