import * as v from 'valibot';
import type { MetadataRecord } from '../../core/job';
import { integer, natural, ROUTE } from './schemas';

export const ORIGIN_TOPIC = 'buffer.origin';

const address = v.object({ module: v.string(), buildId: v.string(), offset: integer });
const route = v.object({
  ...ROUTE.entries,
  /** The last pointer is the start of the `malloc` block that holds the buffer. */
  inside: v.optional(v.boolean()),
  /** If the last pointer is a `std::vector`'s first, the bytes that it has room for. */
  capacity: v.optional(natural),
});
const routes = v.pipe(v.array(route), v.maxLength(100));
const frame = v.object({
  code: address,
  /** Registers that point into the frame, each with its distance from the canonical frame address. */
  bases: v.array(v.tuple([integer, integer])),
  routes,
  /** From the data of its module, in the first frame of each module but the innermost. */
  staticRoutes: v.optional(routes),
});

/** Written by native/probe/core/routes.cpp: every route that the probe found to a buffer's address. */
export const ORIGIN_RECORD = v.object({
  site: natural,
  direction: v.picklist(['send', 'receive']),
  datatype: v.number(),
  count: v.number(),
  /** Innermost first. Past the first, those of installed libraries are left out. */
  frames: v.pipe(v.array(frame), v.maxLength(24)),
  /** The buffer's own address, if it lies in a module's data. */
  static: v.optional(address),
  /** From the data of the first frame's module. */
  staticRoutes: routes,
});
/** The in-memory form of an origin record. Ranks differ in `address`, and most share one `rest` object. */
export interface PooledOrigin extends MetadataRecord {
  readonly address: bigint | null;
  readonly rest: MetadataRecord;
}

export type OriginRecord = v.InferOutput<typeof ORIGIN_RECORD>;
export type BufferRoute = v.InferOutput<typeof route>;
