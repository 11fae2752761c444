import { setImmediate as breathe } from 'node:timers/promises';
import type { Process } from '../../model/job';
import { ObjectRegistry } from '../../model/opencl/registry';
import type { Recording } from '../../model/recording';

/** A few milliseconds' work. */
const FACTS_AT_A_STRETCH = 2000;

/** The OpenCL objects of every process of one recording. */
export class JobObjects {
  /** The processes that have used OpenCL; null until the recording has been read once. */
  owners: readonly { readonly process: Process; readonly registry: ObjectRegistry }[] | null = null;
  private readonly registries = new Map<number, ObjectRegistry>();

  constructor(private readonly recording: Recording) {}

  /** Takes in the recording's current snapshot, and says whether any object changed. */
  async catchUp(): Promise<boolean> {
    let changed = this.owners === null;
    const owners = [];
    for (const process of this.recording.snapshot.processes) {
      const registry = this.registries.get(process.id) ?? new ObjectRegistry();
      this.registries.set(process.id, registry);
      const before = registry.version;
      while (!registry.update(process.facts, FACTS_AT_A_STRETCH)) await breathe();
      if (registry.version > before) await breathe();
      // A process that used OpenCL before MPI_Init learns its rank later.
      const known = this.owners?.[owners.length]?.process;
      if (registry.version === 0) continue;
      changed ||= registry.version > before || known?.rank !== process.rank;
      owners.push({ process, registry });
    }
    this.owners = owners;
    return changed;
  }
}
