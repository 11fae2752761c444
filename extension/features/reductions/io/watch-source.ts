import type { Capture } from '../../../core/capture';
import type { Recording } from '../../../core/recording';
import { UserError } from '../../../core/user-error';
import { isFloating } from '../../../layout/scalars';
import { CaptureCache, type Part, requireField, type Series, type ViewAs } from '../../buffers';
import { columnValues } from '../../buffers/io';
import type { WatchSource } from '../watch';

/** How the buffer panel was showing the buffer, so that a field's name means the same here. */
export interface BufferReading {
  readonly viewAs?: ViewAs | null;
  /** A `Part.id`; the default is the first part. */
  readonly part?: string;
}

/** The part that was asked for, and all parts of its buffer. */
export async function openPart(
  cache: CaptureCache,
  capture: Capture,
  { viewAs = null, part }: BufferReading,
): Promise<Part & { readonly parts: readonly Part[] }> {
  const opened = await cache.tableOf(capture, { viewAs, part: part ?? '' });
  if (opened.id === (part ?? opened.id)) return opened;
  throw new UserError(`It has no ${part ?? 'data'}.`, 'Watch the whole buffer instead.');
}

/** A field of every buffer of a site and direction. */
export function fieldSource(
  recording: Recording,
  { siteKey, direction }: Omit<Series, 'process'>,
  field: string,
  reading: BufferReading = {},
): WatchSource {
  const cache = new CaptureCache(recording);
  return {
    siteKey,
    direction,
    async read(capture) {
      const { table } = await openPart(cache, capture, reading);
      return {
        floating: isFloating(requireField(table.row, field).scalar),
        values: columnValues(table, field),
      };
    },
  };
}
