import type { Entry } from '../../../cli/output';
import type { Recording } from '../../../core/recording';
import {
  describeMovements,
  describeSampling,
  describeSharedStacks,
  findMovements,
  type JobStacks,
  mergeByRank,
  oddOnesOut,
} from '../../hangs';

// The report of a job that was started without RankScope.

export function describeAttached(
  { snapshot, symbolProblems }: Recording,
  { stacks, samples, problems }: JobStacks,
): Entry[] {
  const sections: Entry[][] = [
    [snapshot.description.command.join(' '), describeSampling(samples)],
    describeMovements(findMovements(samples)),
    ...describeSharedStacks(mergeByRank(stacks)).map((entry) => [entry]),
    [...new Set([...snapshot.gaps, ...problems, ...symbolProblems])],
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .flatMap((lines, at) => (at > 0 ? ['', ...lines] : lines));
}

/** Replaces fields of the usual JSON. What only the probe could have counted is null, not zero. */
export function attachedToJson({ snapshot }: Recording, { samples, problems }: JobStacks): object {
  const movements = findMovements(samples);
  const ranks = movements.map(({ process: { rank, world, host, pid }, positions, moved }) => {
    const last = positions.at(-1);
    const { call = null, location = null } = last ?? {};
    return {
      ...{ rank, world, host, pid, state: !last ? 'unknown' : call ? 'in-call' : 'running' },
      ...{ exitCode: null, library: null, calls: null, pending: null, sites: null },
      current: call ? [{ call, location, peer: null, tag: null, polling: null }] : [],
      location,
      moved,
    };
  });
  return {
    ...{ dropped: null, cut: null, capture: null, balance: null, ranks },
    gaps: [...new Set([...snapshot.gaps, ...problems])],
    attached: { samples: samples.length, oddOnesOut: oddOnesOut(movements).map(({ rank }) => rank) },
  };
}
