import type { Check, FeatureChecks } from '../../core/checks/check';
import { perLaunch } from '../../core/checks/per-launch';
import type { Finding } from '../../core/finding';
import { nameRanks } from '../../core/rank-set';
import type { Recording } from '../../core/recording';
import { moduleOf } from '../../core/sites';
import { stacksOf } from '../../core/stack';
import { buildFaults } from './findings/builds';
import { errorFaults, staleFaults } from './findings/errors';
import type { Fault } from './findings/fault';
import { layoutFaults } from './findings/layouts';
import { leakFaults } from './findings/leaks';
import { kernelFaults, uncheckedKernels } from './findings/overruns';
import { type OpenClProcess, openClProcessesOf } from './processes';

type FindFaults = (
  clProcess: OpenClProcess,
  recording: Recording,
) => readonly Fault[] | Promise<readonly Fault[]>;

const checkOf =
  (find: FindFaults, findUnchecked: (clProcess: OpenClProcess) => string[] = () => []): Check =>
  (recording) =>
  async () => {
    const alike = new Map<string, Fault & { ranks: Set<number> }>();
    const clProcesses = await openClProcessesOf(recording);
    for (const clProcess of clProcesses) {
      for (const fault of await find(clProcess, recording)) {
        const key = `${fault.kind} ${fault.key}`;
        const first = alike.get(key) ?? { ...fault, ranks: new Set() };
        first.ranks.add(clProcess.process.rank);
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
          stacks: stacksOf([...ranks].map((rank) => ({ rank, site }))),
          ...(details?.length ? { details } : {}),
        };
      },
    );
    return { findings, unchecked: [...new Set(clProcesses.flatMap(findUnchecked))] };
  };

export const OPENCL_CHECKS: FeatureChecks = {
  kinds: ['opencl-error', 'opencl-build', 'opencl-leak', 'opencl-overrun'],
  checks: perLaunch({
    'OpenCL builds': checkOf((clProcess, { snapshot }) => buildFaults(clProcess, snapshot.description.cwd)),
    'OpenCL errors': checkOf(errorFaults),
    'released OpenCL objects': checkOf(staleFaults),
    "kernels' accesses": checkOf(
      (clProcess, { snapshot }) => kernelFaults(clProcess, snapshot.description.cwd),
      uncheckedKernels,
    ),
    'OpenCL leaks': checkOf(leakFaults),
    'OpenCL buffer layouts': checkOf((clProcess, { types }) => layoutFaults(clProcess, types)),
  }),
};
