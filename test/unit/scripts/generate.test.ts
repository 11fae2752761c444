import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { ROOT, scratch } from '../../support/programs';

describe('the generated code', () => {
  let copy;
  const file = (name) => path.join(copy, name);
  const generate = () =>
    spawnSync(process.execPath, [file('scripts/generate.mjs')], { encoding: 'utf8', timeout: 60_000 });
  const generated = (name) => readFileSync(file(`extension/generated/${name}.ts`), 'utf8');

  function withRecords(records) {
    const table = 'native/probe/mpi/functions.def';
    writeFileSync(file(table), readFileSync(path.join(ROOT, table), 'utf8') + records);
    return generate();
  }

  before(() => {
    copy = scratch();
    for (const folder of ['scripts', 'native'])
      cpSync(path.join(ROOT, folder), file(folder), { recursive: true });
    assert.equal(generate().status, 0);
  });

  it('is left alone while its sources are', () => {
    const times = () =>
      ['calls', 'format', 'rows'].map((name) => statSync(file(`extension/generated/${name}.ts`)).mtimeMs);
    const before = times();
    assert.equal(generate().status, 0);
    assert.deepEqual(times(), before);
  });

  it("follows a header, with the compiler's padding and values", () => {
    appendFileSync(
      file('native/format/event.h'),
      `namespace rankscope::format {
         struct Padded { char first; int64_t wide_field; uint16_t last; };
         enum class Shade : int16_t { kDark = -3, kLessDark };
         constexpr uint64_t kAllOnes = ~uint64_t{0};
       }`,
    );
    assert.equal(generate().status, 0);
    assert.deepEqual(generated('format').match(/(?<=const )(\w+_PADDED|SHADE|ALL_ONES) .*/g), [
      'IN_PADDED = { first: 0, wideField: 8, last: 16 };',
      'SIZE_OF_PADDED = 24;',
      'SHADE = { dark: -3, lessDark: -2 };',
      'ALL_ONES = 18446744073709551615n;',
    ]);
  });

  it('knows a call from its one record', () => {
    withRecords('MPI_FUNCTION(MPIX_Hurry, Synchronous<Nonblocking<Send<int>>>)\n');
    const { family, form, sendMode } = JSON.parse(/MPIX_Hurry: (.*),/.exec(generated('calls'))[1]);
    assert.deepEqual([family, form, sendMode], ['send', 'nonblocking', 'synchronous']);
  });

  it('is refused for a wrapper without a meaning, or a form that differs from its plain call', () => {
    for (const [record, message] of [
      ['MPI_FUNCTION(MPIX_Hurry, Hurrying<1>)', /uses Hurrying for MPIX_Hurry/],
      ['MPI_FUNCTION(MPI_Barrier_c, Nonblocking<Barrier>)', /MPI_Barrier_c another meaning than MPI_Barrier/],
    ]) {
      const { status, stderr } = withRecords(`${record}\n`);
      assert.equal(status, 1);
      assert.match(stderr, message);
    }
  });
});
