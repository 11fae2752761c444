import assert from 'node:assert/strict';
import { checkProbeReports } from '../../../extension/features/misuse/probe-reports';

const SOLVER = '/usr/lib/libsolver.so.1';
const MPI4PY = '/usr/lib/python3/dist-packages/mpi4py/MPI.abi3.so';

function siteAt(line, module = SOLVER) {
  const address = { module, buildId: '', offset: 16 };
  const location = { file: '/a/fit.py', line };
  const stack = [
    { caller: 'solve', address, location: null, library: true },
    { caller: '<module>', address: null, location, library: false },
  ];
  return {
    key: `${line}`,
    call: 'MPI_Isend',
    frames: [address],
    stack,
    location,
    installed: module.startsWith('/usr/'),
  };
}

async function severitiesOf(fault, value, ...sites) {
  const [problem, subject = 'communicator'] = fault.split(' ');
  const report = { site: 0, other: 1, problem, subject, value, limit: 0 };
  const processes = [{ id: 0, rank: 0, metadata: { about: () => [report], site: (id) => sites[id] } }];
  const { findings } = await checkProbeReports({ snapshot: { processes } })();
  return findings.map(({ severity }) => severity);
}

describe('misuse inside an installed library', () => {
  it('is only a note where the library changes its own send buffer', async () => {
    assert.deepEqual(await severitiesOf('modified', 0, siteAt(3), siteAt(3)), ['info']);
    assert.deepEqual(await severitiesOf('modified', 0, siteAt(3), siteAt(5)), ['error']);
    for (const module of [MPI4PY, '/a/libown.so'])
      assert.deepEqual(await severitiesOf('modified', 0, siteAt(3, module), siteAt(3, module)), ['error']);
  });

  it('is no leak while the handles are few', async () => {
    assert.deepEqual(await severitiesOf('leak', 1, siteAt(3)), []);
    assert.deepEqual(await severitiesOf('leak', 100, siteAt(3)), ['info']);
    assert.deepEqual(await severitiesOf('leak', 1, siteAt(3, MPI4PY)), ['info']);
  });

  it("is no leak where a script leaves a few groups to Python's garbage collector", async () => {
    assert.deepEqual(await severitiesOf('leak group', 2, siteAt(3, MPI4PY)), []);
    assert.deepEqual(await severitiesOf('leak group', 100, siteAt(3, MPI4PY)), ['info']);
  });

  it('is not reported where the library leaves its own send without a wait', async () => {
    for (const problem of ['unwaited', 'freed-active'])
      assert.deepEqual(await severitiesOf(problem, 0, siteAt(3), siteAt(3)), []);
    assert.deepEqual(await severitiesOf('freed-active', 0, siteAt(3, MPI4PY), siteAt(4, MPI4PY)), ['info']);
  });
});
