import { hasCalled, siteOfFamily } from '../../core/calls';
import type { Check } from '../../core/checks/check';
import type { Process } from '../../core/job';
import { nameRanks } from '../../core/rank-set';
import { callAt, Folds } from './folds';

/** What a process that ended by itself left undone: MPI_Finalize, or its requests. */
export const checkUnfinished: Check = (recording) => () => {
  const folds = new Folds();
  for (const process of recording.snapshot.processes) {
    if (process.state !== 'exited' || process.probeFailures.length > 0 || process.currentCalls.length > 0)
      continue;
    if (process.stopped) continue;
    if (hasCalled(process, 'finalize')) checkRequests(process, folds);
    else checkFinalize(process, folds);
  }
  return Promise.resolve({ findings: folds.findings, unchecked: [] });
};

function checkRequests({ rank, pendingRequests }: Process, folds: Folds): void {
  for (const { site } of pendingRequests) {
    folds.add({
      kind: 'resource-leak',
      severity: 'warning',
      sites: [site],
      ranks: [rank],
      describe: (ranks) =>
        `A request of ${callAt(site)} is still active at MPI_Finalize on ${nameRanks(ranks)}. Wait for it, or cancel it and then wait.`,
    });
  }
}

function checkFinalize(process: Process, folds: Folds): void {
  const init = siteOfFamily(process, 'init');
  // A program that gives up with an error code has said what went wrong.
  if (!init || process.exitCode !== 0) return;
  folds.add({
    kind: 'call-order',
    severity: 'error',
    sites: [init],
    ranks: [process.rank],
    describe: (ranks) =>
      `The program calls ${callAt(init)} but exits without MPI_Finalize on ${nameRanks(ranks)}.`,
  });
}
