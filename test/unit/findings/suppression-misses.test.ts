import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { CHECKS } from '../../../extension/app/checks';
import { suppress } from '../../../extension/features/findings/io/suppressions-file';
import { scratch } from '../../support/programs';

describe('a suppression that suppresses nothing', () => {
  const project = scratch('project');
  mkdirSync(path.join(project, 'source'));
  for (const name of ['solver.c', 'solver2.c']) writeFileSync(path.join(project, 'source', name), '');
  const findings = [
    { kind: 'truncation', locations: [{ file: path.join(project, 'source/solver.c'), line: 9 }] },
    { kind: 'buffer-overlap', locations: [], module: '/usr/lib/libscalapack.so.2' },
  ];
  const faultsOf = async (line) => {
    writeFileSync(path.join(project, '.rankscope-suppress'), `# Known\n${line}\n`);
    return (
      await suppress(
        { findings, unchecked: [], unfinished: [], kinds: CHECKS.flatMap(({ kinds }) => kinds) },
        [project],
      )
    ).suppressionFaults;
  };

  it('is named if it is mistyped', async () => {
    for (const [line, cause] of [
      ['truncation sovler.c', /did you mean "solver.c"/],
      ['truncation Solver.C:9', /did you mean "solver.c"/],
      ['truncation solver', /did you mean "solver.c"/],
      ['truncation src/solver.c', /did you mean "source\/solver.c"/],
      ['* source', /did you mean "source\/"/],
      ['* libscalapack.so', /did you mean "libscalapack.so.2"/],
      ['* libscalapack.so.2:12', /no lines/],
      ['* libscalapack.so.2+0x118c', /without an offset/],
      ['crash solver.c:9-12', /one line number/],
      ['crash solver.c:9:5', /one line number/],
      ['crash solver.c 9', /one line number/],
      ['crash solver.c:0', /count from 1/],
      ['truncation :9', /PATH:LINE/],
      ['crash source\\solver.c', /backslash/],
      ['crash ../source/solver.c', /without "\.\."/],
      ['crash a.c, b.c', /one path/],
      ['crash deadlock', /one kind/],
      ['not-observed solver.c', /has no place/],
    ]) {
      const faults = await faultsOf(line);
      assert.match(faults.join('\n'), new RegExp(`^Ignored in .*: line 2: .*${cause.source}.*$`), line);
    }
  });

  it('is not named if it is right for another job', async () => {
    for (const line of [
      'crash',
      'crash solver.c:9',
      'truncation solver.c:90',
      'truncation solver2.c',
      'truncation source/solver2.c',
      'truncation my code/halo.f90:12',
      '* vendor/',
      '* libother.so.2',
    ]) {
      assert.deepEqual(await faultsOf(line), [], line);
    }
  });
});
