import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { SymbolStore } from '../../../extension/recording/symbols';
import { compile, locationOf, scratch, sourcePath } from '../../support/programs';

const PLAIN = 'symbols/plain.c';
const UNKNOWN = { location: null, caller: null };
const run = (command, ...args) => execFileSync(command, args, { encoding: 'utf8', timeout: 60_000 });

function stackOf(module) {
  const buildId = /Build ID: (\w+)/.exec(run('readelf', '-n', module))?.[1] ?? '';
  const offsets = run(module).trim().split('\n');
  return offsets.map((offset) => ({ module, buildId, offset: Number(offset) }));
}

async function lookUp(stack, directory = scratch()) {
  const store = await SymbolStore.open(directory);
  await store.resolve([stack]);
  return { symbol: store.symbolOf(stack), problems: store.problems };
}

describe('source locations', () => {
  const inPlain = { symbol: { location: locationOf(PLAIN), caller: 'exchange' }, problems: [] };
  let printer;
  before(() => (printer = compile('symbols/print_stack.c', undefined, ['-c'])));
  const build = (source, ...flags) => compile(source, undefined, [printer, ...flags]);
  const copyOfPlain = () => {
    const copy = path.join(scratch('é x'), 'plain');
    copyFileSync(build(PLAIN), copy);
    return copy;
  };

  for (const flags of ['-O0', '-O2', '-O2 -gdwarf-4', '-no-pie', '-O2 -flto', '-gz', '-O2 -gsplit-dwarf']) {
    it(`finds the line and the caller with ${flags}`, async () => {
      assert.deepEqual(await lookUp(stackOf(build(PLAIN, ...flags.split(' ')))), inPlain);
    });
  }

  for (const level of ['-O0', '-O2']) {
    it(`goes out through a library's header with ${level}`, async () => {
      const source = 'symbols/through_header.cpp';
      const { symbol } = await lookUp(stackOf(build(source, level)));
      assert.deepEqual(symbol, { location: locationOf(source), caller: 'solver::Grid::Exchange(int)' });
    });

    it(`finds a contained Fortran procedure with ${level}`, async () => {
      const source = 'symbols/contained.f90';
      const { symbol } = await lookUp(stackOf(build(source, level)));
      assert.deepEqual(symbol, { location: locationOf(source), caller: 'exchange' });
    });
  }

  it('makes a relative source path absolute', async () => {
    const program = path.join(scratch(), 'plain');
    execFileSync('cc', ['-g', '../symbols/plain.c', printer, '-o', program], { cwd: sourcePath('cases') });
    assert.deepEqual(await lookUp(stackOf(program)), inPlain);
  });

  it('needs no table of address ranges, which clang leaves out', async () => {
    const program = copyOfPlain();
    run('objcopy', '--remove-section=.debug_aranges', program);
    assert.deepEqual(await lookUp(stackOf(program)), inPlain);
  });

  it('reads a separate debug file', async () => {
    const program = copyOfPlain();
    run('objcopy', '--only-keep-debug', program, `${program}.debug`);
    run('objcopy', '--strip-all', `--add-gnu-debuglink=${program}.debug`, program);
    assert.deepEqual(await lookUp(stackOf(program)), inPlain);
  });

  it('names the caller without debug information, and nothing in a stripped program', async () => {
    const { symbol } = await lookUp(stackOf(build('symbols/through_header.cpp', '-g0')));
    assert.deepEqual(symbol, { location: null, caller: 'solver::Grid::Exchange(int)' });
    assert.deepEqual(await lookUp(stackOf(build(PLAIN, '-s'))), { symbol: UNKNOWN, problems: [] });
  });

  it('does not use a program that was rebuilt', async () => {
    const program = copyOfPlain();
    const stack = stackOf(program);
    copyFileSync(build(PLAIN, '-O2'), program);
    const { symbol, problems } = await lookUp(stack);
    assert.deepEqual(symbol, UNKNOWN);
    assert.match(problems.join(), /has been rebuilt/);
  });

  it('does not wait on a module that is a pipe', async () => {
    const module = path.join(scratch(), 'pipe');
    run('mkfifo', module);
    const { problems } = await lookUp([{ module, buildId: '', offset: 1 }]);
    assert.match(problems.join(), /not a readable program/);
  });

  it('keeps what two readers found, privately, for when the program is gone', async () => {
    const [directory, program] = [scratch(), copyOfPlain()];
    const stack = stackOf(program);
    const [first, second] = [await SymbolStore.open(directory), await SymbolStore.open(directory)];
    await first.resolve([stack]);
    await second.resolve([stack.slice(1)]);
    rmSync(program);
    assert.deepEqual(await lookUp(stack, directory), inPlain);
    assert.equal((await lookUp(stack.slice(1), directory)).symbol.caller, 'main');
    assert.deepEqual(readdirSync(directory), ['symbols.json']);
    assert.equal(statSync(path.join(directory, 'symbols.json')).mode & 0o777, 0o600);
  });

  it('works where it cannot write', async () => {
    assert.deepEqual(await lookUp(stackOf(build(PLAIN)), path.join(scratch(), 'absent')), inPlain);
  });

  it('reports a damaged table and reads the program again', async () => {
    const directory = scratch();
    writeFileSync(path.join(directory, 'symbols.json'), '[["a", 3]]');
    const { symbol, problems } = await lookUp(stackOf(build(PLAIN)), directory);
    assert.deepEqual(symbol, inPlain.symbol);
    assert.match(problems.join(), /symbols\.json is damaged/);
  });
});
