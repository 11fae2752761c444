import * as v from 'valibot';
import type { RankStack } from '../core/stack';
import { codeAddress } from './metadata/schemas';

export const sourceLocation = v.object({ file: v.string(), line: v.number() });

/** A stack that has been looked up, as the host stores it in a recording. */
export const rankStack: v.GenericSchema<unknown, RankStack> = v.object({
  ranks: v.array(v.number()),
  frames: v.array(
    v.object({
      address: v.nullable(codeAddress),
      location: v.nullable(sourceLocation),
      caller: v.nullable(v.string()),
      library: v.boolean(),
      mpi: v.optional(v.picklist(['library', 'binding'])),
    }),
  ),
  thread: v.optional(v.number()),
  cut: v.optional(v.literal(true)),
});
