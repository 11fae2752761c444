import fc from 'fast-check';
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { jobName, readLaunchLine } from '../../../extension/launch/launch-line';
import { commandFromLine, formatCommand } from '../../../extension/launch/shell-line';

const outputOf = ([file, ...args]) => execFileSync(file, args, { encoding: 'utf8', stdio: 'pipe' });
const texts = (alphabet) => fc.string({ unit: fc.constantFrom(...alphabet), maxLength: 8 });

describe('a pasted line', () => {
  it('becomes its words', () => {
    const words = ['mpirun', '-n', '4', './my solver', 'é "x"', ''];
    for (const line of [
      `mpirun -n 4 './my solver' "é \\"x\\"" ''`,
      `  $ mpirun\t-n 4 \\\r\n  ./my\\ solver \\\n 'é "x"' ""\r\n`,
      `\uFEFFmpirun -n 4 "./my solver" é' "x"' ''\n\n`,
    ]) {
      assert.deepEqual(commandFromLine(line), words);
    }
  });

  it('goes to a shell if it needs one', () => {
    for (const [line, output] of [
      ['A="1 2" printenv A', '1 2\n'],
      ['echo one | tr o O', 'One\n'],
      ['echo lost >/dev/null; echo $((1 + 1))', '2\n'],
      ["# It's a comment.\r\ncd /usr\r\npwd # where\r\n", '/usr\n'],
      ['echo a#b "$0"', 'a#b bash\n'],
      ['echo /de?', '/dev\n'],
    ]) {
      assert.equal(outputOf(commandFromLine(line)), output, line);
    }
  });

  it('is refused if empty or unclosed', () => {
    for (const line of ['', ' \r\n', '# nothing']) assert.throws(() => commandFromLine(line), /empty/);
    for (const line of ['a "b', "a 'b"]) assert.throws(() => commandFromLine(line), /unclosed/);
  });

  it('means what it means to bash', () => {
    const piece = fc.oneof(
      texts('aé-= '),
      texts('a "\\$#\n').map((text) => `'${text}'`),
      texts(['a', ' ', "'", '\\"', '\\\\', '\\a', '\\\n', '*']).map((text) => `"${text}"`),
      fc.constantFrom('\\ ', '\\\n', '\\"', '\\$'),
    );
    const lines = fc.array(piece, { maxLength: 6 }).map((pieces) => `printf '<%s>' ${pieces.join('')} end`);
    const agrees = (line) => assert.equal(outputOf(commandFromLine(line)), outputOf(['bash', '-c', line]));
    fc.assert(fc.property(lines, agrees), { seed: 1, numRuns: 60 });
  });

  it('survives being shown and read again', () => {
    const commands = fc.array(texts(`aé '"\\$|#*=\n\t`)).map((words) => ['./solver', ...words]);
    const survives = (command) => assert.deepEqual(commandFromLine(formatCommand(command)), command);
    fc.assert(fc.property(commands, survives), { seed: 1 });
    assert.equal(formatCommand(commandFromLine('./a | tee log')), './a | tee log');
  });
});

describe('reading a launch line', () => {
  for (const [line, name, ranks] of [
    ['mpirun -n 4 ./solver in.txt', 'solver', 4],
    ['/opt/bin/mpiexec --oversubscribe --mca btl self,vader -x A=1 -np 2 build/heat', 'heat', 2],
    ['mpirun.mpich -genv A 1 -l -n 3 python3 -u fit.py', 'fit.py', 3],
    ['srun -n8 --mpi=pmix ./solver', 'solver', 8],
    ['cd build && OMP_NUM_THREADS=1 mpirun -n 2 ./solver | tee log', 'solver', 2],
    ['A=1 ./device > log', 'device', undefined],
    ['bash run.sh', 'run.sh', undefined],
    ['mpirun', 'mpirun', undefined],
  ]) {
    it(line, () => {
      const command = commandFromLine(line);
      assert.deepEqual([jobName(command), readLaunchLine(command).ranks], [name, ranks]);
    });
  }
});
