import * as v from 'valibot';
import type { CallSite } from '../../../core/call-site';
import type { Check } from '../../../core/checks/check';
import type { Process } from '../../../core/job';
import { callAt, countOf } from '../../../core/wording';
import { alsoOn, FindingCollector, newRecords } from '../../misuse';

/** From native/probe/mpi/origin_buffers.cpp. */
const REPORT = v.object({
  site: v.number(),
  target: v.number(),
  problem: v.picklist(['changed', 'read', 'written']),
  buffer: v.picklist(['origin', 'compare', 'result']),
  other: v.number(),
  bytes: v.number(),
});

/** Finds the buffers of one-sided calls that change, or that another call uses, before the call is complete. */
export const checkOriginBuffers: Check = (recording) => {
  const collector = new FindingCollector();
  const unread = newRecords('window.buffer', REPORT);
  return () => {
    for (const process of recording.snapshot.processes) {
      const { rank, metadata } = process;
      for (const report of unread(process)) {
        const [site, other] = [metadata.site(report.site), metadata.site(report.other)];
        if (!site) continue;
        collector.add({
          kind: 'rma-race',
          severity: 'error',
          variant: report.problem,
          sites: other ? [site, other] : [site],
          ranks: [rank],
          describe: (all) => describe(report, rank, site, other) + alsoOn([rank], all),
        });
      }
    }
    return Promise.resolve({ findings: collector.findings, unchecked: [] });
  };
};

function describe(
  { problem, buffer, bytes, target }: v.InferOutput<typeof REPORT>,
  rank: number,
  site: CallSite,
  other: CallSite | undefined,
): string {
  const access = `${callAt(site)} on rank ${rank}`;
  const use = buffer === 'result' ? `fetches from rank ${target} into` : `sends to rank ${target} from`;
  const later = other === site ? 'a later call from that line' : other ? callAt(other) : 'a later call';
  const remedy = 'Leave the buffer alone until a fence, flush, unlock or wait has completed the call.';
  if (problem === 'changed')
    return `${access} ${use} a buffer of ${countOf(bytes, 'byte')}, which the program changes before ${later} completes the call. ${remedy}`;
  return `${access} ${use} a buffer, of which ${later} ${problem === 'read' ? 'reads' : 'writes'} ${countOf(bytes, 'byte')} before the first call is complete. ${remedy}`;
}

/** What such a site's calls sent is not known. */
export function hasChangedBuffer({ metadata }: Process, { key }: CallSite): boolean {
  return metadata.about('window.buffer').some(({ site }) => metadata.site(Number(site))?.key === key);
}
