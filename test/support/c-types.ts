import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { json } from './cli';
import { ROOT, scratch } from './programs';

export const C_TYPES = 'platforms/c_types.c';

/** The shortest digits that tell each number from its neighbours in that processor's `long double`. */
const VALUES = {
  x86_64: {
    code: -56,
    sumOfCodes: -26,
    oneAnd60: '1.0000000000000000009',
    oneAnd100: 1,
    afterOne: '1.0000000000000000001',
  },
  aarch64: {
    code: 200,
    sumOfCodes: 230,
    oneAnd60: '1.0000000000000000008673617379884035',
    oneAnd100: '1.0000000000000000000000000000007889',
    afterOne: '1.0000000000000000000000000000000002',
  },
};

/** Unpacks one of test/recordings. */
export function storedRecording(name) {
  const folder = scratch();
  execFileSync('tar', ['-xf', path.join(ROOT, 'test', 'recordings', `${name}.tar.gz`)], { cwd: folder });
  return path.join(folder, name);
}

/** Checks a recording of c_types.c that was made on `architecture`. `ask` runs a subcommand for its JSON. */
export function assertCTypes(directory, architecture, ask = json) {
  const { code, sumOfCodes, oneAnd60, oneAnd100, afterOne } = VALUES[architecture];
  const broadcast = ['buffers', directory, '--rank', '1', '--call', 'MPI_Bcast'];
  const declaration = 'struct { long double value; char code; }';
  for (const view of [
    ['--as-type', 'sample'],
    ['--as', declaration],
  ])
    assert.deepEqual(ask(...broadcast, ...view)[0].elements, [{ value: oneAnd60, code }], view[0]);

  const reductions = ask('reductions', directory);
  const [letter, sum, located] = reductions.map(({ expected, ranks }) => {
    for (const { result } of ranks) assert.deepEqual(result, expected);
    return expected;
  });
  assert.deepEqual(
    [letter, sum.slice(0, 2), located],
    [[sumOfCodes], [oneAnd60, oneAnd100], [{ value: afterOne, index: 1 }]],
  );

  const { findings, complete } = ask('report', directory);
  assert.deepEqual(
    findings.map(({ kind, ranks, locations }) => [kind, ranks, locations[0]]),
    [['reduction-nan', [1], reductions[3].location]],
  );
  assert.ok(complete);
}
