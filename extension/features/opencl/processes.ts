import { memoized } from '../../core/collections';
import type { MetadataLog, Process } from '../../core/job';
import { Pacer } from '../../core/pacer';
import type { Recording } from '../../core/recording';
import { ObjectRegistry } from './registry';

/** A process that has used OpenCL. */
export interface OpenClProcess {
  readonly process: Process;
  readonly registry: ObjectRegistry;
}

const RECORDS_PER_BATCH = 1000;

const registryOf = memoized<MetadataLog, ObjectRegistry>(() => new ObjectRegistry());

/**
 * The processes that have used OpenCL, as of the current snapshot. Callers share the registries, so each
 * metadata record is read once.
 */
export async function openClProcessesOf(recording: Recording): Promise<OpenClProcess[]> {
  const pacer = new Pacer();
  const clProcesses: OpenClProcess[] = [];
  for (const process of recording.snapshot.processes) {
    const registry = registryOf(process.metadata);
    for (let done = false; !done;) {
      done = registry.update(process.metadata, RECORDS_PER_BATCH);
      if (pacer.due) await pacer.rest();
    }
    // An object leaves the list only when it has its name, so that a second caller does not return without it.
    for (let object; (object = registry.unnamed.at(-1));) {
      object.variable = object.site && (await recording.types.assignedAt(object.site));
      if (registry.unnamed.at(-1) === object) registry.unnamed.pop();
      if (pacer.due) await pacer.rest();
    }
    if (registry.version > 0) clProcesses.push({ process, registry });
  }
  return clProcesses;
}
