import * as v from 'valibot';
import type { Check } from '../../core/checks/check';
import type { Process } from '../../core/job';
import { areInOneLibraryCall, isInInstalledLibrary, isInScript } from '../../core/sites';
import { baseName, callAt } from '../../core/wording';
import { alsoOn, FindingCollector } from './finding-collector';
import { newRecords } from './new-records';
import { PROBLEMS } from './problems';
import { nameOf } from './signatures';
import { explainUnwaited } from './unwaited-requests';

const REPORT = v.object({
  site: v.number(),
  problem: v.string(),
  subject: v.string(),
  value: v.number(),
  limit: v.number(),
  other: v.number(),
});

/** Libraries keep a few communicators and datatypes to the end. More may grow with the job. */
const KEPT_BY_LIBRARIES = 8;
/** Scripts leave these to a garbage collector that does not free them. */
const KEPT_BY_SCRIPTS = ['group', 'persistent request'];

/** Makes findings of the misuse that the probe detected within one process. */
export const checkProbeReports: Check = (recording) => {
  const collector = new FindingCollector();
  const unread = newRecords('misuse', REPORT);
  return () => {
    for (const process of recording.snapshot.processes) {
      for (const report of unread(process)) add(process, report, collector);
    }
    return Promise.resolve({ findings: collector.findings, unchecked: [] });
  };
};

function add(process: Process, report: v.InferOutput<typeof REPORT>, collector: FindingCollector): void {
  const { rank, metadata } = process;
  const problem = PROBLEMS.get(report.problem);
  const site = metadata.site(report.site);
  const other = metadata.site(report.other);
  const unwaited = site && explainUnwaited(process, { ...report, site, other });
  if (unwaited) collector.add(unwaited);
  if (!problem || !site) return;
  const mayKeep =
    isInInstalledLibrary(site) || (isInScript(site) && KEPT_BY_SCRIPTS.includes(report.subject));
  if (report.problem === 'leak' && report.value <= KEPT_BY_LIBRARIES && mayKeep) return;
  const isLibrarys = report.problem === 'modified' && other && areInOneLibraryCall(site, other);
  const blame = isLibrarys
    ? ` Both calls are inside ${baseName(site.frames[0]?.module ?? '')}, so the fault is that library's.`
    : '';
  const text = problem.describe({
    ...report,
    other: other ? callAt(other) : 'an earlier call',
    datatype: () => {
      const datatype = report.value > 0 ? metadata.datatype(report.value) : undefined;
      return datatype ? nameOf(datatype) : 'a derived datatype';
    },
  });
  collector.add({
    kind: problem.kind,
    severity: isLibrarys ? 'info' : problem.severity,
    variant: `${report.problem} ${report.subject}`,
    sites: other ? [site, other] : [site],
    ranks: [rank],
    describe: (all) => `${callAt(site)} on rank ${rank} ${text}${alsoOn([rank], all)}${blame}`,
  });
}
