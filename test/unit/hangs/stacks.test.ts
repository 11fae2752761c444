import assert from 'node:assert/strict';
import { describeMovements, findMovements } from '../../../extension/features/hangs/stacks/movement';
import { positionOf } from '../../../extension/features/hangs/stacks/position';

const own = (caller, line) => ({
  caller,
  location: { file: '/src/solver.c', line },
  address: { module: '/bin/solver', buildId: '', offset: line },
  library: false,
});
const inLibrary = (module, caller, offset = 1) => ({
  caller,
  location: null,
  address: { module, buildId: '', offset },
  library: true,
});
const mpi = (caller, offset?) => ({ ...inLibrary('/lib/libmpi.so.40', caller, offset), mpi: 'library' });
const MAIN = own('main', 20);

describe('where a stack is', () => {
  const cases = {
    'MPI_Recv (solver.c:20)': [
      mpi('opal_progress'),
      mpi('PMPI_Test'),
      mpi('PMPI_Recv'),
      { ...inLibrary('/lib/libmpi_mpifh.so.40', 'pmpi_recv_'), mpi: 'binding' },
      MAIN,
    ],
    'MPI_Finalize (solver.c:20, through PetscFinalize)': [
      mpi('ompi_mpi_finalize'),
      inLibrary('/lib/libpetsc.so', 'PetscFinalize'),
      MAIN,
    ],
    'MPI_Wait (solver.c:20)': [mpi('internal_Wait'), MAIN],
    'MPI (solver.c:20)': [mpi(null), MAIN],
    'MPI_Send (called by Comm::forward in liblammps.so.0)': [
      mpi('PMPI_Send'),
      inLibrary('/lib/liblammps.so.0', 'Comm::forward(int)'),
    ],
    'MPI_Bcast (solver.c:20)': [
      { ...own('malloc', 3), address: { module: '/home/libcount.so', offset: 1 } },
      mpi('PMPI_Bcast'),
      MAIN,
    ],
    'my_sum (solver.c:4)': [own('my_sum', 4), mpi('PMPI_Allreduce'), MAIN],
    'MPI_Setup (solver.c:7)': [own('MPI_Setup', 7), MAIN],
    'main (solver.c:20, in usleep)': [
      inLibrary('/lib/libc.so.6', 'nanosleep'),
      inLibrary('/lib/libc.so.6', 'usleep'),
      MAIN,
    ],
  };
  for (const [text, frames] of Object.entries(cases))
    it(text, () => assert.equal(positionOf(frames).text, text));
});

describe('what samples say of the ranks', () => {
  const inCall = (call, line) => (sample) => [
    mpi('progress', sample),
    mpi(`PMPI_${call}`, sample),
    own('main', line),
  ];
  const computing = (sample) => [own('step', 5 + (sample % 2)), MAIN];
  const say = (...ranks) =>
    describeMovements(
      findMovements(
        [0, 1, 2, 3].map((sample) => ({
          stacks: ranks.map((stackAt, rank) => ({
            process: { rank, world: 0, host: 'n1', pid: rank + 1, mpi: null },
            threads: stackAt
              ? [
                  {
                    id: rank + 1,
                    state: 'R',
                    frames: stackAt(sample),
                    cut: stackAt(sample).every(({ library }) => library),
                  },
                ]
              : [],
          })),
        })),
      ),
    );

  it('is that a rank has not moved, wherever it is inside its call', () => {
    assert.deepEqual(say(inCall('Barrier', 9), inCall('Recv', 11), inCall('Barrier', 9)), [
      'Ranks 0, 2 stand in MPI_Barrier (solver.c:9).',
      'Rank 1 stands in MPI_Recv (solver.c:11).',
      'No rank was seen to move. The odd one out is rank 1.',
    ]);
  });

  it('is that a rank has not moved, though one of its stacks was cut short inside the library', () => {
    const waiting = inCall('Barrier', 9);
    const cutOnce = (sample) => waiting(sample).slice(0, sample === 2 ? 1 : undefined);
    assert.deepEqual(say(waiting, cutOnce), [
      'Ranks 0, 1 stand in MPI_Barrier (solver.c:9).',
      'No rank was seen to move. None is the odd one out.',
    ]);
  });

  it('is that the rank outside MPI is the odd one out, wherever the others wait', () => {
    assert.deepEqual(say(inCall('Send', 9), inCall('Recv', 11), computing).slice(2), [
      'Rank 2 moved. Of 4 stacks:',
      '  2 in step (solver.c:5)',
      '  2 in step (solver.c:6)',
      'The odd one out is rank 2.',
    ]);
  });

  it('blames nobody in a job that runs, nor where two ranks differ', () => {
    assert.equal(say(computing, computing).at(-1), 'None is the odd one out.');
    assert.match(say(inCall('Send', 9), inCall('Recv', 11)).at(-1), /None is the odd one out, since/);
  });

  it('is in doubt where the rank that moved communicates', () => {
    const working = (sample) => (sample % 2 ? computing : inCall('Send', 9))(sample);
    assert.match(say(inCall('Recv', 11), working).at(-1), /may only be out of balance/);
  });

  it('is nothing of a rank that was not read', () => {
    assert.deepEqual(say(inCall('Recv', 11), null), [
      'Rank 0 stands in MPI_Recv (solver.c:11).',
      'Whether rank 1 moved is not known.',
    ]);
  });
});
