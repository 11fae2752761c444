import { createReadStream } from 'node:fs';
import { buffer as collect } from 'node:stream/consumers';
import { typeNameOf } from '../../../../core/layout';
import { UserError } from '../../../../core/user-error';
import { formatCount } from '../../../../core/wording';
import {
  type BufferData,
  showColumn,
  type TableRef,
  MAX_COLUMNS,
  shownColumns,
  tableOf,
  type Part,
  type Table,
} from '../../../buffers';
import type { ShownOutput } from '../../kernel/protocol';
import type { OutputBuffer } from '../../kernel/run';

const [BEFORE, AFTER] = [0, 1];

/** The last run's buffers as tables. A reference's `process` numbers the run, and its `part` names the buffer. */
export class Outputs {
  private run = 0;
  private buffers: readonly OutputBuffer[] = [];

  replace(buffers: readonly OutputBuffer[]): ShownOutput[] {
    this.run++;
    this.buffers = buffers;
    return buffers.map((buffer) => this.show(buffer));
  }

  table({ process, part, id }: TableRef): Promise<Part> {
    const buffer = process === this.run ? this.buffers.find(({ name }) => name === part) : undefined;
    if (!buffer) return Promise.reject(new UserError('This output is gone.', 'Run the kernel again.'));
    return Promise.resolve({
      id: part,
      label: part,
      table: tableIn(id === BEFORE ? buffer.before : buffer.after, buffer),
    });
  }

  private show(output: OutputBuffer): ShownOutput {
    const { name, changed, layout, size } = output;
    const table = tableIn(output.after, output);
    const columns = shownColumns(table);
    const tooWide = `Only the first ${MAX_COLUMNS} fields are shown. An export has them all.`;
    const buffer: ShownOutput['buffer'] = {
      ref: { process: this.run, id: AFTER, part: name, viewAs: null, earlierId: BEFORE },
      contents: `${formatCount(size / layout.extent)} × ${typeNameOf(layout)}`,
      columns: columns.slice(0, MAX_COLUMNS).map(showColumn),
      rows: table.shownRows,
      notes: columns.length > MAX_COLUMNS ? [{ severity: 'warning', text: tooWide }] : [],
      position: 0,
      kept: 1,
      callNumber: 1,
      calls: 1,
      earlierCallNumber: null,
      sampled: false,
      cut: false,
      details: [],
      parts: [],
      suggestedShape: '',
      tileGrid: null,
    };
    return { name, changed, buffer };
  }
}

function tableIn(file: string, { size, layout }: OutputBuffer): Table {
  const data: BufferData = {
    size,
    keptSize: size,
    read: async (start, length) =>
      length > 0 ? collect(createReadStream(file, { start, end: start + length - 1 })) : new Uint8Array(),
  };
  return tableOf({ data, element: layout, memory: layout });
}
