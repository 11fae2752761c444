import * as v from 'valibot';
import type { Check } from '../../core/checks/check';
import { groupBy } from '../../core/collections';
import type { Finding } from '../../core/finding';
import type { JobSnapshot } from '../../core/job';
import { nameRanks, sortedRanks } from '../../core/rank-set';

const UNKNOWN = v.object({ build: v.string() });

export const checkPython: Check = (recording) => () =>
  Promise.resolve({ findings: findUnknownBuilds(recording.snapshot), unchecked: [] });

function findUnknownBuilds({ processes }: JobSnapshot): Finding[] {
  const records = processes.flatMap(({ metadata, rank }) =>
    metadata
      .about('python.unknown')
      .flatMap((record) => (v.is(UNKNOWN, record) ? { build: record.build, rank } : [])),
  );
  return [...groupBy(records, ({ build }) => build)].map(([build, alike]) => {
    const ranks = sortedRanks(alike.map(({ rank }) => rank));
    const message =
      `The Python frames of ${nameRanks(ranks)} cannot be read, since the interpreter is an unknown build of ${build}. ` +
      'Calls are shown with native frames only, and uncaught exceptions are not seen. ' +
      'Use a release of CPython 3.9 to 3.15 that has the GIL.';
    return { kind: 'not-observed', severity: 'info', ranks, message, locations: [] };
  });
}
