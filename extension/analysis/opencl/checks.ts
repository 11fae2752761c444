import type { Finding } from '../../model/finding';
import { ownersOf } from '../../model/opencl/owners';
import { nameRanks } from '../../model/rank-set';
import { moduleOf } from '../../model/sites';
import type { Check } from '../check';
import { buildFaults } from './builds';
import { errorFaults, staleFaults } from './errors';
import type { Fault } from './fault';
import { layoutFaults } from './layouts';
import { leakFaults } from './leaks';

const checkOpenCl: Check = (recording) => async () => {
  const alike = new Map<string, Fault & { ranks: Set<number> }>();
  const owners = await ownersOf(recording);
  for (const owner of owners) {
    const faults = [
      ...buildFaults(owner, recording.snapshot.description.cwd),
      ...errorFaults(owner),
      ...staleFaults(owner),
      ...leakFaults(owner),
      ...(await layoutFaults(owner, recording.types)),
    ];
    for (const fault of faults) {
      const key = `${fault.kind} ${fault.key}`;
      const first = alike.get(key) ?? { ...fault, ranks: new Set() };
      first.ranks.add(owner.process.rank);
      alike.set(key, first);
    }
  }
  const findings = [...alike.values()].map(
    ({ kind, severity, message, site, locations, details, ranks }): Finding => {
      const [first = 0] = ranks;
      const where =
        ranks.size > 1 ? ` On ${nameRanks(ranks)}; the figures are rank ${first}'s.` : ` On rank ${first}.`;
      return {
        kind,
        severity,
        ranks: [...ranks],
        message: recording.snapshot.processes.length > 1 ? message + where : message,
        locations: locations.filter((location) => location !== null && location !== undefined),
        module: moduleOf(site),
        ...(details?.length ? { details } : {}),
      };
    },
  );
  return { findings, unchecked: [] };
};

export const OPENCL_CHECKS: readonly Check[] = [checkOpenCl];
