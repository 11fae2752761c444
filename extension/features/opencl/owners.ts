import { memoized } from '../../core/collections';
import type { FactLog, Process } from '../../core/job';
import { Pacer } from '../../core/pacer';
import type { Recording } from '../../core/recording';
import { ObjectRegistry } from './registry';

/** A process that has used OpenCL. */
export interface Owner {
  readonly process: Process;
  readonly registry: ObjectRegistry;
}

const FACTS_AT_A_STRETCH = 1000;

const registryOf = memoized<FactLog, ObjectRegistry>(() => new ObjectRegistry());

/**
 * The processes that have used OpenCL, as of the current snapshot. Callers share the registries, so each
 * metadata record is read once.
 */
export async function ownersOf(recording: Recording): Promise<Owner[]> {
  const pacer = new Pacer();
  const owners: Owner[] = [];
  for (const process of recording.snapshot.processes) {
    const registry = registryOf(process.facts);
    for (let done = false; !done;) {
      done = registry.update(process.facts, FACTS_AT_A_STRETCH);
      if (pacer.due) await pacer.rest();
    }
    if (registry.version > 0) owners.push({ process, registry });
  }
  return owners;
}
