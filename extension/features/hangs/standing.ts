import { launchesOf } from '../../core/launches';
import type { Recording } from '../../core/recording';
import type { Deadlock } from '../../core/waiting';

/** A program's signal handler may call MPI_Abort or MPI_Finalize when the job is stopped. */
const CALLS_WHEN_STOPPED = 2;

/** The deadlocks stored in the recording, except those that the ranks later escaped, as through a signal handler. */
export function standingDeadlocks({ deadlocks, snapshot }: Recording): Deadlock[] {
  const { end } = snapshot.description;
  if (deadlocks.length === 0) return [];
  const succeeded = end?.reason === 'exited' && end.exitCode === 0;
  const now = new Map(snapshot.processes.map(({ world, rank, progress }) => [`${world} ${rank}`, progress]));
  return deadlocks.filter(({ world, stuck }) => {
    const launch = launchesOf(snapshot.processes).get(world) ?? [];
    if (launch.some(({ stopped }) => stopped)) return true;
    // A script may succeed although this launch was killed.
    if (succeeded && !launch.some(({ state }) => state === 'killed')) return false;
    return stuck.some(
      ({ rank, progress }) => (now.get(`${world} ${rank}`) ?? 0) <= progress + CALLS_WHEN_STOPPED,
    );
  });
}
