import * as v from 'valibot';
import type { Check } from '../../core/checks/check';
import type { Process } from '../../core/job';
import { countOf, formatCount, callAt } from '../../core/wording';
import { alsoOn, FindingCollector } from './finding-collector';
import { newRecords } from './new-records';

const SHARED = { window: v.string(), site: v.number() };
const WINDOW_CREATED = v.object({ ...SHARED, size: v.number(), unit: v.number() });
const WINDOW_ACCESS = v.object({
  ...SHARED,
  target: v.number(),
  displacement: v.number(),
  bytes: v.number(),
});

interface Recorded<Schema extends v.GenericSchema> {
  readonly process: Process;
  readonly record: v.InferOutput<Schema>;
}

/** Finds one-sided accesses that reach past the end of the target's window. */
export const checkWindowBounds: Check = (recording) => {
  const collector = new FindingCollector();
  const newWindows = newRecords('window.made', WINDOW_CREATED);
  const newAccesses = newRecords('window.reached', WINDOW_ACCESS);
  const windows = new Map<string, Recorded<typeof WINDOW_CREATED>>();
  let accesses: Recorded<typeof WINDOW_ACCESS>[] = [];

  return () => {
    for (const process of recording.snapshot.processes) {
      for (const record of newWindows(process))
        windows.set(`${process.world} ${record.window} ${process.rank}`, { process, record });
      for (const record of newAccesses(process)) accesses.push({ process, record });
    }
    accesses = accesses.filter((access) => {
      const window = windows.get(`${access.process.world} ${access.record.window} ${access.record.target}`);
      if (window) compare(access, window, collector);
      return !window;
    });
    return Promise.resolve({ findings: collector.findings, unchecked: [] });
  };
};

function compare(
  access: Recorded<typeof WINDOW_ACCESS>,
  window: Recorded<typeof WINDOW_CREATED>,
  collector: FindingCollector,
): void {
  const end = access.record.displacement * window.record.unit + access.record.bytes;
  const site = access.process.metadata.site(access.record.site);
  const createdAt = window.process.metadata.site(window.record.site);
  if (end <= window.record.size || !site || !createdAt) return;
  const { rank } = access.process;
  collector.add({
    kind: 'invalid-argument',
    severity: 'error',
    sites: [site, createdAt],
    ranks: [rank],
    describe: (all) =>
      `${callAt(site)} on rank ${rank} reaches to byte ${formatCount(end)} of rank ${access.record.target}'s window, ` +
      `but ${callAt(createdAt)} gave it only ${countOf(window.record.size, 'byte')}.${alsoOn([rank], all)}`,
  });
}
