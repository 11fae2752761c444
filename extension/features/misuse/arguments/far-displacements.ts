import * as v from 'valibot';
import { callOf } from '../../../core/calls';
import type { Check } from '../../../core/checks/check';
import { nameRanks } from '../../../core/rank-set';
import { callAt } from '../../../core/wording';
import { FindingCollector } from '../finding-collector';
import { newRecords } from '../new-records';

/** Written by native/probe/mpi/far_displacements.cpp. `type` is the site that made the datatype. */
const RECORD = v.object({
  site: v.number(),
  direction: v.picklist(['send', 'receive']),
  type: v.number(),
  displacement: v.pipe(v.string(), v.regex(/^0x[\da-f]{1,16}$/)),
  isAbsolute: v.boolean(),
});

/** Finds datatypes whose displacements lead to where there is no memory. */
export const checkDisplacements: Check = (recording) => {
  const collector = new FindingCollector();
  const unread = newRecords('arguments.displacement', RECORD);
  return async () => {
    for (const process of recording.snapshot.processes) {
      for (const record of unread(process)) {
        const [site, type] = [process.metadata.site(record.site), process.metadata.site(record.type)];
        if (!site || !type) continue;
        const written = await recording.types.argumentsOf(site);
        await recording.types.save();
        const name = written[callOf(site).buffers[record.direction] ?? -1]?.name ?? '';
        const distance = BigInt.asIntN(64, BigInt(record.displacement));
        const hex = distance < 0n ? `-0x${(-distance).toString(16)}` : record.displacement;
        const where = record.isAbsolute
          ? `address ${hex} is not in the process's memory`
          : `offset ${hex} lies far outside ${name || 'the buffer'}, where there is no memory`;
        const remedy = record.isAbsolute ? '' : ", and subtract the buffer's own address from each";
        collector.add({
          kind: 'layout-mismatch',
          severity: 'error',
          overruns: true,
          sites: [site, type],
          ranks: [process.rank],
          describe: (ranks) =>
            `${callAt(site)} on ${nameRanks(ranks)} uses the datatype from ${callAt(type)}, whose ${where}. ` +
            `Keep every address in an MPI_Aint, never in an int${remedy}.`,
        });
      }
    }
    return { findings: collector.findings, unchecked: [] };
  };
};
