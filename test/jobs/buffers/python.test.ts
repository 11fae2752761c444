import assert from 'node:assert/strict';
import { json, rankscope, record } from '../../support/cli';
import { MPICH_5, OPEN_MPI, sourcePath } from '../../support/programs';

const SETUPS = {
  'mpi4py 3 and NumPy 1': (script) => OPEN_MPI.launch(2, '/usr/bin/python3', sourcePath(script)),
  'mpi4py 4 and NumPy 2': (script) => MPICH_5.launch(2, MPICH_5.python, sourcePath(script)),
};
const plainName = (call) => call.replace(/^MPI_|_c$/g, '');

for (const [setup, commandFor] of Object.entries(SETUPS)) {
  describe(`buffers of ${setup}`, () => {
    let directory, buffers, listing;
    before(() => {
      ({ directory } = record(commandFor('python/objects.py')));
      buffers = json('buffers', directory, '--elements', '2');
      listing = rankscope(['buffers', directory, '--rank', '0', '--limit', '60']).stdout;
    });
    const tagged = (tag, rank) => buffers.filter((buffer) => buffer.tag === tag && buffer.rank === rank);
    const objectsOf = (some) => some.filter((buffer) => 'object' in buffer).map(({ object }) => object);

    it('show the object that was sent and received', () => {
      const cell = {
        class: '__main__.Cell',
        state: {
          name: '<b>née</b>',
          corners: [
            [0, 0.5],
            [1, 'NaN'],
          ],
        },
      };
      const field = {
        class: 'numpy.ndarray',
        dtype: 'float64',
        shape: [2, 3],
        order: 'F',
        values: [
          [0, 2, 4],
          [1, 3, 5],
        ],
      };
      for (const rank of [0, 1]) {
        assert.deepEqual(objectsOf(tagged(1, rank)), [{ step: 3, cell, field, ids: [...Array(250).keys()] }]);
        assert.deepEqual(objectsOf(tagged(2, rank)), [[1, null]]);
      }
      assert.match(
        listing,
        /sent pickled dict of 4 items.*\n {4}'step': 3\n {4}'cell': Cell\(name='<b>née<\/b>'/,
      );
    });

    it("show each rank's object in a collective", () => {
      const received = (call, rank) =>
        objectsOf(
          buffers.filter(
            (each) => plainName(each.call) === call && each.rank === rank && each.direction === 'receive',
          ),
        );
      assert.deepEqual(received('Gatherv', 0), [[{ rank: 0 }, { rank: 1 }]]);
      assert.deepEqual(received('Scatterv', 1), ['b']);
      assert.deepEqual(received('Allgatherv', 1), [[0.5, 1.5]]);
      assert.deepEqual(received('Alltoallv', 1), [
        [
          [0, 1],
          [1, 1],
        ],
      ]);
      const [tuple, sum, array] = received('Bcast', 1);
      assert.deepEqual(
        [tuple, sum, array.values],
        [['from', 0], '200000000000000000001', Array(40_000).fill(1)],
      );
      const { id } = buffers.find(({ call, blocks }) => plainName(call) === 'Gatherv' && blocks);
      assert.deepEqual(
        objectsOf(json('buffers', directory, '--rank', '0', '--id', `${id}`, '--block', '1')),
        [{ rank: 1 }],
      );
    });

    it("join pkl5's out-of-band buffers to their pickle", () => {
      for (const rank of [0, 1]) {
        const [{ a, b }] = objectsOf(tagged(4, rank));
        assert.deepEqual([a.values, b.values], [[...Array(40_000).keys()], Array(40_000).fill(7)]);
      }
    });

    it('show a cut pickle as partial, and bytes that are none as bytes', () => {
      const [{ cut, object, partialObject }] = tagged(3, 0);
      assert.deepEqual([cut, object, partialObject.step], [true, undefined, 4]);
      assert.match(listing, /Partial: this is only the start of the object/);
      const [padded] = tagged(5, 0);
      assert.deepEqual(
        [padded.object, padded.partialObject, padded.elements[0]],
        [undefined, undefined, 0x80],
      );
    });

    it("have an array's dtype, field names and shape", () => {
      const first = { id: 1, größe: 0.5, velocity: [1, 2] };
      for (const rank of [0, 1]) {
        assert.deepEqual(tagged(10, rank)[0].array, { dtype: 'float64', shape: [2, 3], order: 'F' });
        assert.equal(tagged(11, rank)[0].array.dtype, '{id: int32, größe: float64, velocity: float32[2]}');
        for (const tag of [11, 16]) assert.deepEqual(tagged(tag, rank)[0].elements[0], first);
        assert.equal(tagged(14, rank)[0].array, undefined);
      }
      const shapes = buffers.filter(({ call, rank }) => plainName(call) === 'Allreduce' && rank === 0);
      assert.deepEqual(
        shapes.map(({ array }) => array.shape),
        [[2, 2], [4]],
      );
      assert.match(
        listing,
        /sent float64 array of shape \(2, 3\) in Fortran order.*\n.*\n +\[0, 0\] +0\n +\[1, 0\] +3\n/,
      );
      assert.match(listing, /tag 12\n +# +id +größe +velocity\[0\] +velocity\[1\]\n +0 +1 +0.5 +1 +2\n/);
      assert.match(listing, /sent 2 × MPI_DOUBLE in float64 array of shape \(2, 3\), 16 B/);
    });

    it('never have the shape of another call', () => {
      for (const rank of [0, 1]) {
        const shaped = tagged(13, rank).filter(({ array }) => array);
        assert.ok(shaped.length >= 8, `${shaped.length}`);
        for (const {
          array,
          elements: [rows],
        } of shaped)
          assert.deepEqual(array.shape, [rows, 12 / rows]);
      }
    });

    it('are a layout-mismatch where the orders differ and the indices should not', () => {
      const { findings } = json('report', record(commandFor('python/array_order.py')).directory);
      const faults = findings.filter(({ severity }) => severity !== 'info');
      const summary = ({ kind, severity, message }) =>
        [kind, severity, /MPI_([A-Za-z]+)/.exec(message)[1], ...message.match(/\([\d, ]+\) in \w+/g)].join(
          ' ',
        );
      assert.deepEqual(faults.map(summary).sort(), [
        'layout-mismatch error Allgatherv (2, 4) in Fortran (5, 4) in C',
        'layout-mismatch error Allreduce (2, 3) in C (2, 3) in Fortran',
        'layout-mismatch error Gather (2, 3) in Fortran (4, 3) in C',
        'layout-mismatch error Isend (2, 3) in Fortran (2, 3) in C',
        'layout-mismatch error Scatter (2, 4, 3) in Fortran (4, 3) in C',
        'layout-mismatch warning Bcast (3, 3) in Fortran (3, 3) in C',
        'layout-mismatch warning Scan (3, 3) in Fortran (3, 3) in C',
      ]);
    });
  });
}
