import assert from 'node:assert/strict';
import { CaptureCache } from '../../../extension/features/buffers';
import { RankComparer } from '../../../extension/features/buffers/io/rank-comparer';
import { TableReader } from '../../../extension/features/buffers/io/table-reader';
import { showSite } from '../../../extension/features/buffers/show';
import { json, rankscope } from '../../support/cli';
import { BOTH_MPIS, locationOf } from '../../support/programs';
import { recordProgram } from '../../support/recordings';

const SOURCE = 'buffers/roles.c';

for (const mpi of BOTH_MPIS) {
  describe(`buffers by a rank's role, on ${mpi.name}`, () => {
    let directory, recording, cache;
    const at = (marker) => ['--at', `roles.c:${locationOf(SOURCE, marker).line}`];
    const idOf = (rank) => recording.snapshot.processes.find((process) => process.rank === rank).id;
    const keyOf = (marker) =>
      recording.snapshot.processes
        .flatMap(({ sites }) => sites)
        .find(({ site }) => site.location?.line === locationOf(SOURCE, marker).line).site.key;
    const show = (marker, rank, choice = {}) =>
      showSite(cache, { siteKey: keyOf(marker), process: idOf(rank), ...choice }, () => null);
    const rowsOf = async ({ buffer: { ref } }, filter = '') => {
      const request = { ref, order: { filter, sort: null }, format: 'exact', first: 0, count: 9 };
      return (await new TableReader(cache).page(request)).rows.map(({ cells }) => cells.join(', '));
    };
    const summary = async (shown) => `${shown.buffer.callNumber} ${shown.direction} ${await rowsOf(shown)}`;
    const across = async ({ buffer: { ref } }) =>
      (await new RankComparer(cache).across(ref, 'value')).ranks.map(
        ({ statistics, missing }) => statistics?.min.text ?? missing,
      );

    before(async () => {
      ({ directory, recording } = await recordProgram(mpi, 3, SOURCE, { buildFlags: ['-O2'] }));
      cache = new CaptureCache(recording);
    });

    it('has every call of a broadcast in one history, whoever was its root', async () => {
      const calls = [];
      for (const position of [0, 1, 2]) calls.push(await show('ROTATING', 1, { at: { position } }));
      assert.deepEqual(await Promise.all(calls.map(summary)), [
        '1 receive 100',
        '2 send 101',
        '3 receive 102',
      ]);
      assert.deepEqual(await across(calls[0]), ['100', '100', '100']);
      assert.deepEqual(await across(calls[1]), ['101', '101', '101']);
      const root = await show('ROTATING', 0, { direction: 'receive', at: calls[0].buffer.ref });
      assert.equal(await summary(root), '1 send 100');
    });

    it('finds a root that broadcasts from another line', async () => {
      const other = await show('OTHERS_LINE', 1);
      assert.deepEqual(
        other.processes.map(({ label }) => label),
        ['0', '1', '2'],
      );
      assert.deepEqual(await across(other), ['7', '7', '7']);
      const root = await show('OTHERS_LINE', 0);
      assert.deepEqual([root.siteKey, await summary(root)], [keyOf('ROOTS_LINE'), '1 send 7']);
      const back = await show('ROOTS_LINE', 1, { at: other.buffer.ref });
      assert.deepEqual([back.siteKey, await summary(back)], [keyOf('OTHERS_LINE'), '1 receive 7']);
    });

    it("does not pass off another call's result as that of a rank that is not the root", async () => {
      const result = await show('ROTATING_SUM', 1, { direction: 'receive' });
      assert.equal(await summary(result), '2 receive 303');
      const onlyRoot = 'Only the root receives in MPI_Reduce.';
      assert.deepEqual(await across(result), [onlyRoot, '303', onlyRoot]);
      const other = await show('ROTATING_SUM', 0, { direction: 'receive', at: result.buffer.ref });
      assert.equal(await summary(other), '2 send 101');
    });

    it('opens the call that a finding names, by its number or its collective', async () => {
      const numbered = await show('ROTATING_SUM', 2, { at: { call: { number: 2 } } });
      assert.equal(await summary(numbered), '2 send 101');
      const { communicator, sequence } = await cache.capture(numbered.buffer.ref);
      const collective = { communicator: communicator.id, sequence };
      assert.equal(
        await summary(await show('ROTATING_SUM', 0, { at: { call: { collective } } })),
        '2 send 101',
      );
    });

    it('lists what each rank gave and got in place', () => {
      const all = json('buffers', directory).filter(({ call }) => !/Bcast|^MPI_Reduce$/.test(call));
      const of = (rank) =>
        all
          .filter((buffer) => buffer.rank === rank)
          .map(
            ({ call, direction, elements, inPlace }) =>
              `${call} ${direction} ${elements}${inPlace ? '*' : ''}`,
          );
      assert.deepEqual(of(1), [
        ...['MPI_Gather send 11*', 'MPI_Gather receive 10,11,12'],
        ...['MPI_Scatterv send 12,11,10', 'MPI_Scatterv receive 11*'],
        ...['MPI_Allgather send 21*', 'MPI_Allgather receive 20,21,22'],
        ...['MPI_Alltoall send 20,21,22*', 'MPI_Alltoall receive 21,21,21*'],
        ...['MPI_Reduce_scatter_block send 21,21,21*', 'MPI_Reduce_scatter_block receive 63*'],
        ...['MPI_Exscan send 2*', 'MPI_Exscan receive 1*', 'MPI_Ireduce send 2*', 'MPI_Ireduce receive 6*'],
      ]);
      assert.deepEqual(
        of(0).filter((text) => /Gather|Scatterv|Exscan|Ireduce/.test(text)),
        ['MPI_Gather send 10', 'MPI_Scatterv receive 12', 'MPI_Exscan send 1*', 'MPI_Ireduce send 1'],
      );
      const { stdout } = rankscope(['buffers', directory, '--rank', '1', '--call', 'MPI_Gather']);
      assert.match(stdout, /sent 1 × MPI_INT in all, 4 B, root 1, in place/);
      const none = rankscope([
        'buffers',
        directory,
        '--rank',
        '0',
        ...at('ROOTS_LINE'),
        '--direction',
        'receive',
      ]);
      assert.match(none.stdout, /only sent buffers.* The root of MPI_Bcast is rank 0\./);
    });

    it('names the values of enums, and of nothing beside them', async () => {
      const cells = ['1.5, GAS, FIXED | DIRTY', '2.5, UNKNOWN, 0', '3.5, 7, GHOST | 0x40', '4.5, GAS, GHOST'];
      for (const marker of ['CELLS', 'CELL_BYTES']) {
        const shown = await show(marker, 1);
        assert.deepEqual(await rowsOf(shown), cells);
        assert.deepEqual(await rowsOf(shown, 'phase == UNKNOWN || phase == GAS && marks & GHOST'), [
          cells[1],
          cells[3],
        ]);
      }
      assert.deepEqual(await rowsOf(await show('PHASES', 1)), ['LIQUID', 'SOLID']);
      assert.deepEqual(await rowsOf(await show('ONE_FIELD', 1)), ['GAS']);
      assert.deepEqual(await rowsOf(await show('TWO_FIELDS', 1)), ['2', '1']);
    });

    it("exports an enum's names beside its numbers", () => {
      const options = ['buffers', directory, '--rank', '0', ...at('CELLS')];
      assert.match(rankscope(options).stdout, /1\.5 +GAS +FIXED \| DIRTY/);
      assert.deepEqual(
        rankscope([...options, '--format', 'csv'])
          .stdout.split('\n')
          .slice(0, 4),
        [
          'row,heat,phase,marks,phase_name,marks_name',
          '0,1.5,2,9,GAS,FIXED | DIRTY',
          '1,2.5,-1,0,UNKNOWN,0',
          '2,3.5,7,66,7,GHOST | 0x40',
        ],
      );
      const [{ elements, enums }] = json(...options);
      assert.deepEqual(elements[1], { heat: 2.5, phase: -1, marks: 0 });
      assert.deepEqual(enums, {
        phase: { SOLID: 0, LIQUID: 1, GAS: 2, UNKNOWN: -1 },
        marks: { FIXED: 1, GHOST: 2, DIRTY: 8 },
      });
    });
  });
}
