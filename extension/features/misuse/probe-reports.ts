import * as v from 'valibot';
import type { Check } from '../../core/checks/check';
import type { Process } from '../../core/job';
import { alsoOn, callAt, Folds } from './folds';
import { newFacts } from './new-facts';
import { PROBLEMS } from './problems';
import { nameOf } from './signatures';

const REPORT = v.object({
  site: v.number(),
  problem: v.string(),
  subject: v.string(),
  value: v.number(),
  limit: v.number(),
  other: v.number(),
});

/** Makes findings of the misuse that the probe detected within one process. */
export const checkProbeReports: Check = (recording) => {
  const folds = new Folds();
  const unread = newFacts('misuse', REPORT);
  return () => {
    for (const process of recording.snapshot.processes) {
      for (const report of unread(process)) add(process, report, folds);
    }
    return Promise.resolve({ findings: folds.findings, unchecked: [] });
  };
};

function add({ rank, facts }: Process, report: v.InferOutput<typeof REPORT>, folds: Folds): void {
  const problem = PROBLEMS.get(report.problem);
  const site = facts.site(report.site);
  if (!problem || !site) return;
  const other = facts.site(report.other);
  const words = problem.words({
    ...report,
    other: other ? callAt(other) : 'an earlier call',
    datatype: () => {
      const datatype = report.value > 0 ? facts.datatype(report.value) : undefined;
      return datatype ? nameOf(datatype) : 'a derived datatype';
    },
  });
  folds.add({
    kind: problem.kind,
    severity: problem.severity,
    variant: `${report.problem} ${report.subject}`,
    sites: other ? [site, other] : [site],
    ranks: [rank],
    describe: (all) => `${callAt(site)} on rank ${rank} ${words}${alsoOn([rank], all)}`,
  });
}
