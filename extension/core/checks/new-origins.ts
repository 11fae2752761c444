import { Pacer } from '../pacer';
import type { BufferOrigin } from '../program-types';
import type { Recording } from '../recording';
import type { CheckOptions } from './check';

export interface OriginGroup {
  readonly origin: BufferOrigin;
  readonly ranks: number[];
}

/** Returns a function that gives the buffer origins that are new since its last call. Those that differ only in address are grouped. */
export function newOrigins(recording: Recording): (options?: CheckOptions) => Promise<OriginGroup[]> {
  const counts = new Map<number, number>();
  return async ({ signal, onProgress } = {}) => {
    const pacer = new Pacer();
    const alike = new Map<BufferOrigin['variables'], OriginGroup>();
    const { processes } = recording.snapshot;
    for (const [index, process] of processes.entries()) {
      const all = await recording.types.originsOf(process, {
        signal,
        onProgress: (fraction) => onProgress?.((index + fraction) / processes.length),
      });
      for (const origin of all.slice(counts.get(process.id) ?? 0)) {
        const group = alike.get(origin.variables) ?? { origin, ranks: [] };
        alike.set(origin.variables, group);
        group.ranks.push(process.rank);
      }
      counts.set(process.id, all.length);
      if (pacer.due) await pacer.rest();
    }
    return [...alike.values()];
  };
}
