import { launchesOf } from '../../extension/core/launches';
import { quote } from '../../extension/launch/shell-line';

export const MEMBER = 'launches/member.c';

/**
 * A shell command from launch lines and the text between them. Each line gets its own TMPDIR, since two of
 * Open MPI 4's launchers in one folder race to make and remove its session directory.
 */
export function scriptOf(...parts) {
  const lines = parts.map((part) =>
    Array.isArray(part) ? `TMPDIR=$(mktemp -d) ${part.map((word) => quote(word)).join(' ')}` : part,
  );
  return ['sh', '-c', lines.join(' ')];
}

/** For each launch, the mode that each of its ranks was started in. */
export function membersOf({ processes }) {
  return [...launchesOf(processes).values()].map((launch) =>
    launch.map(({ mpi }) => mpi.command[1]).join(' '),
  );
}
