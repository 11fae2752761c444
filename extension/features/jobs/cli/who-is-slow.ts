import { MAX_RANKS_LISTED, table } from '../../../cli/output';
import type { Recording } from '../../../core/recording';
import { messageOf } from '../../../core/user-error';
import { BalanceReader, type LaunchBalance } from '../../timeline';
import { describeEstimates, imbalanceOf, slowTable } from '../slow-table';

/** For a job whose ranks are too many to list. */
const SHORT_ROWS = 8;

export interface Balance {
  readonly launches: readonly LaunchBalance[];
  /** Why there are none. */
  readonly failure?: string;
}

/** A history that cannot be read costs only this part of the report. */
export function readBalance(recording: Recording, onProgress: (text: string) => void): Promise<Balance> {
  const report = (fraction: number): void =>
    onProgress(`Measuring the waits, ${Math.floor(100 * fraction)}%`);
  return new BalanceReader(recording).read({ report }).then(
    (launches) => ({ launches }),
    (error: unknown) => ({ launches: [], failure: `The ranks' times cannot be told. ${messageOf(error)}` }),
  );
}

export function balanceToText({ launches, failure }: Balance, allRanks: boolean): string[] {
  if (launches.length === 0) return failure ? [failure] : [];
  const count = launches.reduce((sum, { ranks }) => sum + ranks.length, 0);
  const maxRows = allRanks ? Infinity : count <= MAX_RANKS_LISTED ? count : SHORT_ROWS;
  const { verdicts, rows, notes, isShortened } = slowTable(launches, maxRows);
  const heading = [
    launches.length > 1 ? 'Launch/rank' : 'Rank',
    'Outside MPI',
    'In MPI',
    'Of it waiting',
    'Imbalance',
    'Others wait for it (summed)',
  ];
  const cells = rows.flatMap(({ label, outside, inMpi, waiting, imbalance, awaitedAt }) => {
    const [first = '', ...more] = awaitedAt.map(
      ({ call, place, seconds }) => `${call} (${place}) ${seconds}`,
    );
    return [
      [label, outside, inMpi, waiting, imbalance, first],
      ...more.map((line) => ['', '', '', '', '', line]),
    ];
  });
  return [
    ...verdicts,
    ...table([heading, ...cells], [0, 1, 2, 3, 4]),
    ...notes,
    ...(isShortened ? ["--all-ranks lists each rank's times."] : []),
  ];
}

export function balanceToJson({ launches, failure }: Balance): object {
  return {
    launches: launches.map((launch) => ({
      world: launch.world,
      seconds: launch.seconds,
      imbalance: imbalanceOf(launch),
      slowRanks: launch.ranks.filter(({ slow }) => slow).map(({ process }) => process.rank),
      ranks: launch.ranks.map(({ process, outside, inMpi, waiting, doubt, waitingIsExact, awaitedAt }) => ({
        rank: process.rank,
        outsideSeconds: outside,
        mpiSeconds: inMpi,
        waitingSeconds: waiting,
        estimated: [...(doubt ? ['outsideSeconds'] : []), ...(waitingIsExact ? [] : ['waitingSeconds'])],
        awaitedAt: awaitedAt.map(({ site: { call, location }, seconds, isExact }) => ({
          call,
          location,
          seconds,
          estimated: isExact ? [] : ['seconds'],
        })),
      })),
    })),
    notes: failure ? [failure] : describeEstimates(launches),
  };
}
