import type { Check, FeatureChecks } from '../../core/checks/check';
import { inLaunchOf, perLaunch } from '../../core/checks/per-launch';
import type { Finding } from '../../core/finding';
import { type JobSnapshot, hasEnded } from '../../core/job';
import { launchesOf } from '../../core/launches';
import type { Deadlock } from '../../core/waiting';
import { checkStall } from './check-stall';
import { findCrashes } from './crash';
import { findDeadlock } from './deadlock';
import { standingDeadlocks } from './standing';
import { hasFinalized } from './waits';
import { worldsOf } from './world';

/** After a rank dies, the launcher takes a while to end the job. The others' wait meanwhile is no deadlock. */
const LAUNCHER_MILLISECONDS = 5000;

export const checkDeadlock: Check = (recording) => {
  const firstDeathAt = new Map<number, number>();
  const findNow = ({ processes, phase }: JobSnapshot, known: readonly Deadlock[]): Deadlock[] =>
    worldsOf(phase === 'running' ? processes : []).flatMap((world) => {
      const number = world[0].world;
      const before = known.find((deadlock) => deadlock.world === number);
      if (world.some((process) => hasEnded(process) && !hasFinalized(process))) {
        if (!firstDeathAt.has(number)) firstDeathAt.set(number, Date.now());
        if (before || Date.now() - (firstDeathAt.get(number) ?? 0) < LAUNCHER_MILLISECONDS) return [];
      }
      const found = findDeadlock(world);
      // A deadlock only grows; ranks that drop out have been paused, or are being stopped.
      return found && found.stuck.length > (before?.stuck.length ?? 0) ? [found] : [];
    });

  return async () => {
    const known = standingDeadlocks(recording);
    const found = findNow(recording.snapshot, known);
    const all = [...known.filter(({ world }) => !found.some((other) => other.world === world)), ...found];
    if (found.length > 0) await recording.keepDeadlocks(all);
    const launches = launchesOf(recording.snapshot.processes);
    const findings = all.map((deadlock) =>
      inLaunchOf(launches.get(deadlock.world)?.[0], toFinding(deadlock)),
    );
    return { findings, unchecked: [] };
  };
};

function toFinding({ ranks, message, locations, stacks }: Deadlock): Finding {
  return { kind: 'deadlock', severity: 'error', ranks, message, locations, stacks };
}

const checkCrash: Check = (recording) => () =>
  Promise.resolve({ findings: findCrashes(recording.snapshot), unchecked: [] });

export const HANG_CHECKS: FeatureChecks = {
  kinds: ['crash', 'deadlock', 'stall'],
  checks: { deadlocks: checkDeadlock, stalls: checkStall, ...perLaunch({ crashes: checkCrash }) },
};
