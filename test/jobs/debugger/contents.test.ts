import assert from 'node:assert/strict';
import { compareRanks } from '../../../extension/features/debugger/inspection/compare';
import { debug, endSessions, valuesOf } from '../../support/debugging';
import { compile, locationOf, MPICH, OPEN_MPI } from '../../support/programs';

const CONTENTS = 'debug/contents.cpp';
const NAMES = 'debug/names.f90';

let session;

const compare = async (expression, count?) =>
  compareRanks(expression, await session.request('rankscope/compare', { expression, count }), []);

async function differenceIn(expression, count?) {
  const { groups } = await compare(expression, count);
  assert.equal(groups.length, 2, JSON.stringify(groups));
  return groups[1].difference;
}

describe('the debugger on a C++ program', () => {
  before(async () => {
    const program = compile(CONTENTS, OPEN_MPI, ['-std=c++17']);
    session = await debug({ program, ranks: 3, ranksPerGdb: 2 }, (session) =>
      session.breakAt(CONTENTS, 'READY'),
    );
    await session.stopped(0, 1, 2);
  });
  after(endSessions);

  it('finds equal contents equal, whatever their addresses, capacities, padding and order', async () => {
    for (const expression of ['same', 'padded', 'table', 'nowhere', 'rows[0]'])
      assert.deepEqual([expression, (await compare(expression)).summary], [expression, 'Equal on 3 ranks']);
    const [{ text, length }] = (await compare('same')).groups;
    assert.deepEqual([text, length], ['{0.5, 0.5, 0.5}', 3]);
  });

  for (const [expression, difference] of Object.entries({
    field: 'field[2999998] is 2.5, but 1.5 on rank 0',
    ragged: 'ragged[3] is 7, and rank 0 has none',
    rows: 'rows[1499][1] is 3, but 2 on rank 0',
    heavy: 'heavy[700].mass is 3, but 2 on rank 0',
    seen: 'seen[100000] is true, but false on rank 0',
    queue: 'queue[900] is 5, but 4 on rank 0',
    items: 'items[2] is 4, but 3 on rank 0',
    ids: 'ids[1] is 7, but 6 on rank 0',
    names: 'names["right"] is 3, but 2 on rank 0',
    text: "text[500] is 98 'b', but 97 'a' on rank 0",
    label: "label[500] is 98 'b', but 97 'a' on rank 0",
    bits: "bits's part 0 is [2], but [1] on rank 0",
    maybe: "maybe's part 0 is [contained value], and rank 0 has none",
    owned: 'owned->mass is 3, but 2 on rank 0',
    ring: 'ring.next->id is 3, but 2 on rank 0',
    grid: 'grid[1][1] is 6, but 5 on rank 0',
  })) {
    it(`finds the first difference in ${expression}`, async () =>
      assert.equal(await differenceIn(expression), difference));
  }

  it('compares what a pointer points to, and asks for its length', async () => {
    const { summary, notes, takesCount } = await compare('cells');
    assert.deepEqual([summary, takesCount], ['Equal on 3 ranks, as far as compared', true]);
    assert.match(notes[0], /Only the first element is compared. Give a length/);
    assert.equal(await differenceIn('cells', '2 * 5'), 'cells[8] is 2.5, but 1.5 on rank 0');
    assert.equal((await compare('cells', '8')).summary, 'Equal on 3 ranks');
    assert.match((await compare('cells', '1000000000')).groups[0].text, /Cannot access memory/);
  });

  it('changes no rank in a comparison, a hover, a watch, a condition or a log point', async () => {
    for (const expression of ['token = 5', 'token++', '--token', 'token += 2', 'token <<= 1', 'twice(1)']) {
      const refusal = /(would|could) change the rank/;
      assert.match((await compare(expression)).groups[0].text, refusal);
      assert.match((await compare('cells', expression)).groups[0].text, refusal);
      for (const context of ['hover', 'watch', 'clipboard'])
        await assert.rejects(session.evaluate(1, expression, context), refusal);
    }
    const set = await session.breakAt(
      CONTENTS,
      ['SEND', { condition: 'token = 5' }],
      ['CHANGE', { logMessage: '{token++}' }],
      ['FAULT', { condition: 'ranks 1,3-4' }],
    );
    assert.deepEqual(
      set.map(({ verified, message }) => !verified && message.split('. ')[0]),
      ['"token = 5" would change the rank', '"token++" would change the rank', 'The job has no ranks 3, 4'],
    );
    assert.equal(
      await session.value(1, "token == 0 && solver::sweeps == 4 && same.size() <= 3 && *label != '='"),
      'true',
    );
  });

  it('refuses a focus on ranks that the job lacks', async () => {
    const refusal = /The job has no rank 3. Its ranks are 0 to 2/;
    await assert.rejects(session.request('rankscope/setFocus', { kind: 'set', ranks: [0, 3] }), refusal);
    await assert.rejects(session.evaluate(0, '-focus 3', 'repl'), refusal);
  });

  it('lists globals, and names the rank of each scope', async () => {
    const scopes = await Promise.all([0, 1, 2].map((index) => session.scope(2, index)));
    assert.deepEqual(
      scopes.map(({ name }) => name),
      ['Locals of rank 2', 'Globals of rank 2', 'Registers of rank 2'],
    );
    assert.deepEqual(valuesOf(await session.children(scopes[1])), { shadowed: '1', 'solver::sweeps': '4' });
  });

  it('reads the stacks of stopped and running ranks, and leaves a step under way', async () => {
    await session.resume('next', 0, { singleThread: true });
    await session.said(/Rank 0 waits in MPI_Recv/);
    const { ranks } = await session.request('rankscope/stacks');
    const mains = ranks.map(({ threads }) => threads.find(({ isMain }) => isMain).frames);
    assert.deepEqual(
      mains.map((frames) => frames.find(({ library }) => !library).location),
      [0, 1, 2].map(() => locationOf(CONTENTS, 'READY')),
    );
    assert.ok(mains[0].some(({ caller }) => /MPI_Recv/.test(caller)));
    assert.equal((await session.request('rankscope/status')).ranks[0].state, 'running');
  });

  it('runs past that step when all are continued, and says where a rank has faulted', async () => {
    await session.resume('continue', 1);
    await session.expectAt(CONTENTS, 'FAULT', 1);
    await session.said(/Ranks 0, 2 wait in MPI_Finalize/);
    const { ranks } = await session.request('rankscope/status');
    const description = 'Rank 1 received SIGSEGV (Segmentation fault) at address 0x8.';
    assert.deepEqual(
      ranks.map(({ cause }) => cause),
      [null, { description, isFault: true, signal: 'SIGSEGV' }, null],
    );
  });
});

describe('the debugger on a Fortran program', () => {
  before(async () => {
    session = await debug({ program: compile(NAMES, MPICH, ['-O0']), ranks: 2 }, (session) =>
      session.breakAt(
        NAMES,
        ['CALL', { condition: 'rank < size .and. mod /= 0' }],
        ['weights = [', { logMessage: '{rank} of {SIZE}' }],
      ),
    );
    await session.expectAt(NAMES, 'CALL', 0, 1);
  });
  after(endSessions);

  it('reads variables whose names are keywords to gdb', async () => {
    assert.doesNotMatch(session.output, /condition failed/);
    assert.match(session.output, /\[rank 1\] 1 of 2/);
    const locals = await session.children(await session.scope(1));
    const { size, loc, real, mod } = valuesOf(locals);
    assert.deepEqual([size, loc, real, mod], ['2', '(10, 20, 30)', '5', '6']);
    assert.equal((await session.children(locals.loc))['(2)'].value, '20');
    const cell = await session.children((await session.children(locals.cells))['(2)']);
    assert.deepEqual(valuesOf(cell), { size: '3', kind: '4', shape: '(1.5, 3.5)' });
    for (const [expression, value] of Object.entries({
      'Rank + size': '3',
      'size(loc) * loc(size)': '60',
      'cells(size)%shape(rank + 1) + cells(1)%kind': '5.5',
      'mod(mod, 4)': '2',
      'loc(rank:size)': '(10, 20)',
    })) {
      assert.deepEqual([expression, await session.value(1, expression)], [expression, value]);
    }
    const { variablesReference } = await session.scope(1);
    await session.request('setVariable', { variablesReference, name: 'real', value: 'size + 6' });
    assert.deepEqual([await session.value(1, 'real'), await session.value(0, 'real')], ['8', '5']);
    const { ranks } = await session.request('rankscope/locateArray', { expression: 'loc', ranks: [0] });
    assert.equal(ranks[0].answer.count, 3);
  });

  it('lists the variables of modules', async () => {
    const modules = await session.children(await session.scope(1, 1));
    assert.deepEqual(Object.keys(modules), ['state']);
    const state = await session.children(modules.state);
    assert.deepEqual(Object.keys(state), ['field', 'rank', 'steps', 'unused']);
    assert.deepEqual(
      [state.rank.value, state.steps.value, state.field.indexedVariables],
      ['1', '7', 2_000_000],
    );
  });

  it('compares arrays by their own subscripts, and derived types by their components', async () => {
    assert.equal(await differenceIn('field'), 'field(998,1999) is 1, but 0 on rank 0');
    assert.equal(await differenceIn('cells'), 'cells(2)%shape(2) is 3.5, but 2.5 on rank 0');
    assert.equal((await compare('unused')).groups[0].text, '<not allocated>');
    assert.equal((await compare('size')).summary, 'Equal on 2 ranks');
    assert.match((await compare('size = 0')).groups[0].text, /would change the rank/);
  });

  it('steps into a procedure as far as its first statement, where its arrays have their bounds', async () => {
    await session.resume('stepIn', 0);
    await session.expectAt(NAMES, 'BODY', 0, 1);
    const { u, weights, work, open } = await session.children(await session.scope(1));
    assert.deepEqual([u.indexedVariables, weights.value, work.indexedVariables], [1_000_000, '(1, 2, 3)', 3]);
    assert.match(open.value, /assumed size/);
    assert.equal(await differenceIn('u'), 'u(500,1999) is 1, but 0 on rank 0');
    assert.equal((await compare('open', 'n')).groups[0].text, '(1, 2, 3)');
  });

  it('breaks on a change of such a variable, and at the first statement of a named procedure', async () => {
    const frameId = (await session.stack(0))[1].id;
    const { dataId } = await session.request('dataBreakpointInfo', { name: 'size', frameId });
    await session.request('setDataBreakpoints', { breakpoints: [{ dataId, condition: 'size > rank' }] });
    await session.request('setFunctionBreakpoints', { breakpoints: [{ name: 'relax' }] });
    await session.resume('continue', 0);
    assert.equal((await session.stopped(0, 1))[1].text, 'On rank 1, size changed from 2 to 3.');
    await session.resume('continue', 0);
    await session.expectAt(NAMES, 'BODY', 0, 1);
    assert.equal((await session.stopped(1))[0].reason, 'function breakpoint');
    assert.equal(await session.value(1, 'weights'), '(1, 2)');
  });
});
