import * as v from 'valibot';
import type { Process } from '../../core/job';

/** Returns a function that gives a process's valid metadata records on a topic, each only once. */
export function newRecords<Output>(
  topic: string,
  schema: v.GenericSchema<unknown, Output>,
): (process: Process) => Output[] {
  const counts = new Map<number, number>();
  return ({ id, metadata }) => {
    const all = metadata.about(topic);
    const fresh = all.slice(counts.get(id) ?? 0);
    counts.set(id, all.length);
    return fresh.flatMap((record) => {
      const parsed = v.safeParse(schema, record);
      return parsed.success ? [parsed.output] : [];
    });
  };
}
