import { say } from '../../../cli/output';
import type { JobSnapshot, Process } from '../../../core/job';
import { commandOf, type Launch, launchesOf, testOf, titleOfProcesses } from '../../../core/launches';
import type { Recording } from '../../../core/recording';
import { messageOf } from '../../../core/user-error';
import type { Deadlock } from '../../../core/waiting';
import type { Job } from '../../../launch/job';
import { readLaunchLine } from '../../../launch/launch-line';
import { stopLaunch } from '../../../launch/stop-launch';

const OPTION = '"--on-deadlock wait" would leave it running.';

/** What `run` does about each certain deadlock. */
export class DeadlockResponse {
  /** Whether it has stopped the job, or a launch of it. */
  hasStopped = false;

  constructor(
    private readonly job: Job,
    private readonly action: 'stop' | 'wait',
    private readonly current: () => Promise<Recording>,
  ) {}

  respond({ world, message }: Deadlock, recording: Recording): void {
    const { snapshot } = recording;
    const launch = launchesOf(snapshot.processes).get(world);
    if (!launch) return;
    if (this.action === 'wait') {
      recording.keepStacks(launch).catch(() => undefined);
      say(
        `${launch[0].oneOfSeveral ? titleOf(launch) : 'The job'} is deadlocked, and is left running. ${message}`,
      );
      return;
    }
    this.hasStopped = true;
    if (isWholeJob(launch, snapshot)) {
      say(`The job is deadlocked, and is being stopped. ${OPTION}`);
      void this.job.stop();
      return;
    }
    say(`${titleOf(launch)} is deadlocked, and is being stopped; the rest of the job goes on. ${OPTION}`);
    stopLaunch(launch, this.current).then(
      (left) =>
        left.length > 0 && say(`${titleOfProcesses(left)} could not be stopped. Ctrl+C stops the whole job.`),
      (error: unknown) => say(`${titleOf(launch)} could not be stopped. ${messageOf(error)}`),
    );
  }
}

/**
 * Whether stopping this launch ends the whole job. A launcher that loses a rank exits, and ends the worlds
 * that its ranks have spawned.
 */
function isWholeJob([{ world }]: Launch, { description: { command }, processes }: JobSnapshot): boolean {
  const isConnected = ({ communicators }: Process): boolean =>
    communicators.some(({ remoteMembers }) => remoteMembers?.includes(-1));
  return (
    readLaunchLine(command).launcher === command[0] &&
    processes.every((process) => process.world === world || !process.mpi || isConnected(process))
  );
}

function titleOf(launch: Launch): string {
  const test = testOf(launch);
  return `Launch ${launch[0].world} (${commandOf(launch)}${test ? `, test ${test}` : ''})`;
}
