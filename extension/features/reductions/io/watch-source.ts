import type { Capture } from '../../../core/capture';
import type { Layout } from '../../../core/layout';
import type { Recording } from '../../../core/recording';
import { UserError } from '../../../core/user-error';
import { isFloating } from '../../../layout/scalars';
import { requireField, openCapture, partsOf, type Table } from '../../buffers';
import { columnValues } from '../../buffers/io';
import type { WatchSource } from '../watch';

/** How the buffer panel was showing the buffer, so that a field's name means the same here. */
export interface BufferReading {
  readonly chosen?: Layout | null;
  readonly regroup?: boolean;
  /** A `Part.id`; the default is the first part. */
  readonly part?: string;
}

export async function tableFor(
  recording: Recording,
  capture: Capture,
  reading: BufferReading,
): Promise<Table> {
  const { chosen, regroup = true, part: wanted } = reading;
  const { view } = await openCapture(recording, capture, { chosen, regroup });
  const part = partsOf(view).find(({ id }) => wanted === undefined || id === wanted);
  if (!part) throw new UserError(`It has no ${wanted ?? 'data'}.`, 'Watch the whole buffer instead.');
  return part.table;
}

/** A field of every buffer that has the same site and direction as `example`. */
export function fieldSource(
  recording: Recording,
  example: Capture,
  field: string,
  reading: BufferReading = {},
): WatchSource {
  return {
    siteKey: example.site.key,
    direction: example.direction,
    async read(capture) {
      const table = await tableFor(recording, capture, reading);
      return {
        floating: isFloating(requireField(table.row, field).scalar),
        values: columnValues(table, field),
      };
    },
  };
}
