import { hasCalled, siteOfFamily } from '../../core/calls';
import type { Check } from '../../core/checks/check';
import type { Process } from '../../core/job';
import { nameRanks } from '../../core/rank-set';
import { callAt } from '../../core/wording';
import { FindingCollector } from './finding-collector';

/** Finds processes that exited without MPI_Finalize, or reached it with active requests. */
export const checkUnfinished: Check = (recording) => () => {
  const collector = new FindingCollector();
  for (const process of recording.snapshot.processes) {
    if (process.state !== 'exited' || process.probeFailures.length > 0 || process.currentCalls.length > 0)
      continue;
    if (process.stopped || process.crash?.exception) continue;
    if (hasCalled(process, 'finalize')) checkRequests(process, collector);
    else checkFinalize(process, collector);
  }
  return Promise.resolve({ findings: collector.findings, unchecked: [] });
};

function checkRequests({ rank, pendingRequests }: Process, collector: FindingCollector): void {
  for (const { site } of pendingRequests) {
    collector.add({
      kind: 'resource-leak',
      severity: 'warning',
      sites: [site],
      ranks: [rank],
      describe: (ranks) =>
        `A request of ${callAt(site)} is still active at MPI_Finalize on ${nameRanks(ranks)}. ` +
        'Wait for it before its handle is overwritten or goes out of scope.',
    });
  }
}

function checkFinalize(process: Process, collector: FindingCollector): void {
  const init = siteOfFamily(process, 'init');
  // A program that exits with an error code has already reported its failure.
  if (!init || process.exitCode !== 0) return;
  collector.add({
    kind: 'call-order',
    severity: 'error',
    sites: [init],
    ranks: [process.rank],
    describe: (ranks) =>
      `The program calls ${callAt(init)} but exits without MPI_Finalize on ${nameRanks(ranks)}.`,
  });
}
