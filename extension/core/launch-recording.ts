import type { CapturePage, CaptureQuery } from './capture';
import { memoized } from './collections';
import type { JobSnapshot, Process } from './job';
import { type Launch, launchesOf } from './launches';
import type { Recording } from './recording';

const worldsById = memoized(
  (processes: readonly Process[]) => new Map(processes.map(({ id, world }) => [id, world])),
);

/** The recording as if the launch of `member` were all that ran. It follows the recording's refreshes. */
export function recordingOfLaunch(recording: Recording, member: Process): Recording {
  const narrow = memoized((job: JobSnapshot): JobSnapshot => {
    const launch = launchesOf(job.processes).get(worldsById(job.processes).get(member.id) ?? member.world);
    return !launch || launch.length === job.processes.length ? job : snapshotOf(job, launch);
  });
  const own = {
    get snapshot(): JobSnapshot {
      return narrow(recording.snapshot);
    },
    captures: (query: CaptureQuery): Promise<CapturePage> =>
      recording.captures({
        ...query,
        processes: query.processes ?? own.snapshot.processes.map(({ id }) => id),
      }),
  };
  return new Proxy(recording, {
    get(target, key): unknown {
      const value: unknown = Reflect.get(Object.hasOwn(own, key) ? own : target, key);
      return typeof value === 'function' ? value.bind(target) : value;
    },
  });
}

function snapshotOf(job: JobSnapshot, processes: Launch): JobSnapshot {
  const total = (field: 'dropped' | 'cut'): number =>
    processes.reduce((sum, process) => sum + process[field], 0);
  return { ...job, processes, dropped: total('dropped'), cut: total('cut') };
}
