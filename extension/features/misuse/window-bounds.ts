import * as v from 'valibot';
import type { Check } from '../../core/checks/check';
import type { Process } from '../../core/job';
import { countOf, formatCount } from '../../core/wording';
import { alsoOn, callAt, Folds } from './folds';
import { newFacts } from './new-facts';

const SHARED = { window: v.string(), site: v.number() };
const MADE = v.object({ ...SHARED, size: v.number(), unit: v.number() });
const REACHED = v.object({ ...SHARED, target: v.number(), displacement: v.number(), bytes: v.number() });

interface Written<Schema extends v.GenericSchema> {
  readonly process: Process;
  readonly fact: v.InferOutput<Schema>;
}

/** Finds one-sided accesses that reach past the end of the target's window. */
export const checkWindowBounds: Check = (recording) => {
  const folds = new Folds();
  const newWindows = newFacts('window.made', MADE);
  const newAccesses = newFacts('window.reached', REACHED);
  const windows = new Map<string, Written<typeof MADE>>();
  let accesses: Written<typeof REACHED>[] = [];

  return () => {
    for (const process of recording.snapshot.processes) {
      for (const fact of newWindows(process))
        windows.set(`${process.world} ${fact.window} ${process.rank}`, { process, fact });
      for (const fact of newAccesses(process)) accesses.push({ process, fact });
    }
    accesses = accesses.filter((access) => {
      const window = windows.get(`${access.process.world} ${access.fact.window} ${access.fact.target}`);
      if (window) compare(access, window, folds);
      return !window;
    });
    return Promise.resolve({ findings: folds.findings, unchecked: [] });
  };
};

function compare(access: Written<typeof REACHED>, window: Written<typeof MADE>, folds: Folds): void {
  const end = access.fact.displacement * window.fact.unit + access.fact.bytes;
  const site = access.process.facts.site(access.fact.site);
  const madeAt = window.process.facts.site(window.fact.site);
  if (end <= window.fact.size || !site || !madeAt) return;
  const { rank } = access.process;
  folds.add({
    kind: 'invalid-argument',
    severity: 'error',
    sites: [site, madeAt],
    ranks: [rank],
    describe: (all) =>
      `${callAt(site)} on rank ${rank} reaches to byte ${formatCount(end)} of rank ${access.fact.target}'s window, ` +
      `but ${callAt(madeAt)} gave it only ${countOf(window.fact.size, 'byte')}.${alsoOn([rank], all)}`,
  });
}
