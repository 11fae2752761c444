import assert from 'node:assert/strict';
import path from 'node:path';
import { compile, locationOf, OPEN_MPI } from '../../support/programs';
import { leaveEditor, openEditor, until } from '../support/editor';

const LAUNCHER = {
  launcher: 'timeout',
  launcherArgs: ['300', 'mpirun.openmpi', '--oversubscribe'],
};
const NO_RANK_4 = 'The job has no rank 4. Its ranks are 0 to 3.';
const textsOf = async (locator) =>
  (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim());

describe('debugging in the editor', () => {
  let editor, page;
  before(async () => ({ page } = editor = await openEditor()));
  leaveEditor(async () => {
    await editor.command('Remove All Breakpoints');
  });

  const eventually = async (read, expected) => {
    const same = async () => JSON.stringify(await read()) === JSON.stringify(expected);
    await until('', same).catch(async () => assert.deepEqual(await read(), expected));
  };
  const status = (id, text) =>
    page.locator(`.statusbar-item[id="rankscope.rankscope.${id}"]`, { hasText: text });
  const toolbar = (name) => page.locator('.debug-toolbar').getByRole('button', { name });
  const variable = (name) =>
    page.locator('.debug-variables .monaco-list-row', {
      has: page.locator('.name', { hasText: new RegExp(`^${name}\\b`) }),
    });
  /** The marks come first. VS Code then focuses the source, which closes any menu, and then lists the variables. */
  const shows = (name, value) => eventually(() => textsOf(variable(name)), [`${name} = ${value}`]);
  const pressKey = async (key) => {
    await page.locator('.tab .label-name', { hasText: /\.(c|cpp|f90)$/ }).click();
    await page.keyboard.press(key);
  };
  /** The marks on the source, by line number. */
  const marks = () =>
    page.locator('.editor-instance .view-line').evaluateAll((lines) =>
      Object.fromEntries(
        lines.flatMap((line) => {
          const words = [...line.querySelectorAll('span')]
            .flatMap((span) => ['::before', '::after'].map((part) => getComputedStyle(span, part).content))
            .flatMap((text) => /^"\s*(\S.*?)\s*"$/.exec(text)?.[1] ?? []);
          const top = line.getBoundingClientRect().top;
          const number = [...document.querySelectorAll('.editor-instance .line-numbers')].find(
            (cell) => cell.getBoundingClientRect().top === top,
          );
          return words.length > 0 ? [[number?.textContent, words.sort().join(' | ')]] : [];
        }),
      ),
    );

  const marksIn = (source, expected) =>
    eventually(
      marks,
      Object.fromEntries(
        Object.entries(expected).map(([marker, text]) => [locationOf(source, marker).line, text]),
      ),
    );
  const scope = (name) => page.locator('.debug-variables .monaco-list-row', { hasText: name });
  const stop = async () => {
    await toolbar(/^Stop/).click();
    await editor.status(/: stopped(?! in the debugger)/).waitFor();
  };

  async function goTo(source, marker) {
    const { file, line } = locationOf(source, marker);
    await editor.quickOpen(`${file}:${line}`, path.basename(file));
    await page.locator('.tab.active', { hasText: path.basename(file) }).waitFor();
    await page.locator('.statusbar-item', { hasText: `Ln ${line},` }).waitFor();
  }

  async function start(key, source, ranks, flags = []) {
    const program = compile(source, OPEN_MPI, flags);
    const name = await editor.writeConfiguration({
      name: path.parse(source).name,
      program,
      ranks,
      ...LAUNCHER,
    });
    await editor.command('View: Show Run and Debug');
    await page.locator('.start-debug-action-item select', { hasText: name }).waitFor();
    await editor.pressInWindow(key);
    await editor.status(`${name}:`).waitFor();
    await editor.terminal().waitFor();
    return name;
  }

  describe('on 4 ranks', () => {
    const source = 'inspect/arrays.c';
    const lineOf = (marker) => locationOf(source, marker).line;
    const marksAre = (expected) => marksIn(source, expected);
    const tiles = (job) => job.getByRole('option');
    let job, memory;

    it('passes a breakpoint with Ctrl+F5', async () => {
      await goTo(source, 'READY');
      await pressKey('F9');
      await page.locator('.editor-instance .codicon-debug-breakpoint').waitFor();
      await editor.status(`${await start('Control+F5', source, 4)}: finished`).waitFor();
      await page.locator('.debug-toolbar').waitFor({ state: 'hidden' });
    });

    it('stops every rank there with F5, beside the live Job panel', async () => {
      await editor.pressInWindow('F5');
      await marksAre({ READY: '0–3' });
      job = await editor.panel('jobs');
      await eventually(
        () => textsOf(tiles(job)),
        [0, 1, 2, 3].map((rank) => `Rank ${rank} at arrays.c:${lineOf('READY')}`),
      );
      await status('focus', 'Focus: all ranks').waitFor();
      await editor.hidePanel();
      await editor.screenshots('debug-breakpoint');
    });

    it('steps them together', async () => {
      await pressKey('F10');
      await marksAre({ DOUBLE: '0–3' });
      await shows('total', '3');
    });

    it('compares a variable across them', async () => {
      await editor.menu(variable('total'), 'Compare Across Ranks');
      const panel = await editor.panel('debugger');
      const rows = () => textsOf(panel.locator('.table tbody tr'));
      const place = `arrays.c:${lineOf('DOUBLE')}`;
      await eventually(
        rows,
        [0, 1, 2, 3].map((rank) => `${rank} ${3 + rank} ${place}`),
      );
      await panel.getByRole('figure', { name: 'total by rank' }).waitFor();
      await editor.screenshots('debug-compare');
      await editor.assertFitsHalfWidth();

      const expression = panel.locator('[aria-label="Expression"]').locator('input');
      await expression.fill('dt');
      await expression.press('Enter');
      await eventually(rows, [`0, 1, 3 0.25 ${place}`, `2 NaN ${place}`]);
      await panel.getByText('Differs on rank 2').waitFor();
    });

    it('opens a pointer as a buffer, and edits a field within its range', async () => {
      await editor.menu(variable('particles'), 'Inspect as Buffer');
      await editor.answer('Length', 'count');
      memory = await editor.panel('buffers');
      await memory.getByText('3 × particle in particles').waitFor();
      // The window remembers this from any earlier buffer.
      await memory.getByRole('checkbox', { name: 'Bytes' }).uncheck();
      const row = memory.locator('.grid tbody tr').nth(1);
      await eventually(() => textsOf(row), ['1 1 1.5 -1 5']);

      await row.getByText('-1').dblclick();
      const value = memory.locator('[aria-label="New value"]').locator('input');
      await value.fill('200');
      await value.press('Enter');
      await memory
        .getByText('200 does not fit in signed char. Give a whole number from -128 to 127.')
        .waitFor();
      await editor.screenshots('debug-edit');
      await value.fill('-100');
      await value.press('Enter');
      await eventually(() => textsOf(row), ['1 1 1.5 -100 5']);
    });

    it('reads the buffer again at the next stop, on every rank', async () => {
      await pressKey('F10');
      await marksAre({ BARRIER: '0–3' });
      await eventually(() => textsOf(memory.locator('.grid td.changed')), ['3']);
      await memory.getByRole('tab', { name: 'Across Ranks' }).click();
      await memory.getByRole('cell', { name: '305', exact: true }).first().waitFor();
      await editor.screenshots('debug-memory');
    });

    it('steps the focus that is chosen in the grid, and says whom it waits for', async () => {
      await editor.command('RankScope: Show Job');
      await tiles(job)
        .nth(1)
        .click({ modifiers: ['Control'] });
      await tiles(job)
        .nth(2)
        .click({ modifiers: ['Shift'] });
      await status('focus', 'Focus: ranks 1, 2').waitFor();
      await until('a rank of the focus to be selected', async () =>
        /\b1\b/.test(await variable('rank').innerText()),
      );
      await toolbar(/^Step Over/).click();
      await status('waiting', 'Ranks 1, 2 wait in MPI_Barrier for ranks 0, 3').waitFor();
      await eventually(() => textsOf(tiles(job).nth(1)), ['Rank 1 waits for 0, 3']);
      await marksAre({ BARRIER: '0, 3 | 1, 2 | waiting for ranks 0, 3' });
      await editor.screenshots('debug-waiting');
    });

    it('keeps a named set, and lets the others catch up', async () => {
      const choose = async (label) => {
        await status('focus', '').click();
        await editor.pick(label);
      };
      await choose('Name This Set…');
      await editor.answer('Name the Set', 'inner');
      await status('focus', 'Focus: inner (ranks 1, 2)').waitFor();
      await status('focus', '').click();
      await editor.type('4');
      await page.locator('.quick-input-list', { hasText: NO_RANK_4 }).waitFor();
      await editor.type('0,3');
      await editor.pick('Focus on ranks 0, 3');
      await until('rank 0 to be selected', async () => /\b0\b/.test(await variable('rank').innerText()));
      await toolbar(/^Step Over/).click();
      await marksAre({ AFTER: '0–3' });
      await status('waiting', '').waitFor({ state: 'hidden' });
      await choose('inner');
      await status('focus', 'Focus: inner (ranks 1, 2)').waitFor();
      await choose('All Ranks');
    });

    it('limits a breakpoint to ranks', async () => {
      await editor.menu(
        page.locator('.editor-instance .line-numbers').getByText(`${lineOf('PRINT')}`, { exact: true }),
        'Limit Breakpoint to Ranks…',
      );
      await page.locator('.quick-input-title', { hasText: 'Limit Breakpoint' }).waitFor();
      await editor.type('1,4');
      await page.locator('.quick-input-message', { hasText: NO_RANK_4 }).waitFor();
      await editor.answer('Limit Breakpoint', '1,3');
      await page
        .locator('.debug-breakpoints [aria-label*="ranks 1,3"], .codicon-debug-breakpoint-conditional')
        .first()
        .waitFor();
      await toolbar(/^Continue/).click();
      await marksAre({ PRINT: '1, 3', MPI_Finalize: '0, 2 | waiting for ranks 1, 3' });
      await editor.command('RankScope: Show Job Output');
      await editor.terminal('rank 0: charge -100, flags 5').waitFor();
      await editor.terminal('rank 2: charge -1, flags 5').waitFor();
    });

    it('takes its marks away when it is stopped', async () => {
      await stop();
      await marksAre({});
      await status('focus', '').waitFor({ state: 'hidden' });
    });
  });

  describe('on a C++ program', () => {
    const source = 'debug/contents.cpp';
    const place = (marker) => `contents.cpp:${locationOf(source, marker).line}`;
    const row = (rank) => page.locator('.debug-call-stack .monaco-list-row', { hasText: `rank ${rank}` });
    const select = async (rank) => {
      await status('rank', 'Rank').click();
      await editor.pick(`Rank ${rank}`);
      await status('rank', `Rank ${rank}`).waitFor();
      await scope(`Locals of rank ${rank}`).waitFor();
    };

    it('says that the job is stopped, and whose variables are shown', async () => {
      await editor.reset();
      await goTo(source, 'READY');
      await pressKey('F9');
      const name = await start('F5', source, 3, ['-std=c++17']);
      await editor.status(`${name}: stopped in the debugger`).waitFor();
      await editor.hidePanel();
      await select(2);
      await scope('Locals of rank 2').click();
      await scope('Globals of rank 2').click();
      await shows('solver::sweeps', '4');
    });

    it('compares contents whole, and refuses to assign', async () => {
      await editor.command('RankScope: Compare Across Ranks');
      await editor.answer('Compare Across Ranks', 'field');
      const panel = await editor.panel('debugger');
      const type = async (label, text) => {
        const input = panel.locator(`vscode-text-field[aria-label="${label}"] input`);
        await input.fill(text);
        await input.press('Enter');
      };
      await panel.getByText('First difference: field[2999998] is 2.5, but 1.5 on rank 0').waitFor();
      await editor.screenshots('debug-compare-contents');
      await editor.assertFitsHalfWidth();
      await type('Expression', 'same');
      await panel.getByText('Equal on 3 ranks').waitFor();
      await type('Expression', 'cells');
      await panel.getByText('Give a length to compare them all.').waitFor();
      await editor.screenshots('debug-compare-pointer', ['dark']);
      await editor.assertFitsHalfWidth();
      await type('Length', '10');
      await panel.getByText('First difference: cells[8] is 2.5').waitFor();
      await type('Expression', 'token = 5');
      await panel.getByText('"token = 5" would change the rank.').waitFor();
    });

    it('steps one rank from its row, and shows that in Waits and the stacks', async () => {
      await editor.command('RankScope: Show Waits');
      const waits = await editor.panel('hangs');
      const nodes = () => textsOf(waits.locator('.node'));
      await eventually(nodes, [`Ranks 0–2 stopped in the debugger at ${place('READY')}`]);
      await select(0);
      await row(1).hover();
      await page.mouse.wheel(0, -500);
      await row(0).hover();
      await row(0)
        .getByRole('button', { name: /^Step Over/ })
        .click();
      await status('waiting', 'Rank 0 waits in MPI_Recv for rank 1').waitFor();
      await editor.status('2 of 3 ranks stopped in the debugger').waitFor();
      await waits.locator('.node.stopped', { hasText: 'Ranks 1, 2' }).waitFor();
      await editor.screenshots('debug-waits');
      await editor.assertFitsHalfWidth();

      await editor.command('RankScope: Show Stacks');
      const stacks = waits.getByRole('region', { name: 'Stacks' });
      await stacks.getByText('MPI_Recv').waitFor();
      assert.match(
        (await textsOf(stacks))[0],
        new RegExp(`^Ranks 0–2 main ${place('READY')} Rank 0 MPI_Recv`, 'i'),
      );
      assert.equal(await waits.getByRole('note').count(), 0);
      await editor.screenshots('debug-stacks', ['light']);
    });

    it('continues all past that step, to a change of a value on one rank', async () => {
      await select(1);
      await editor.menu(variable('token'), 'Break on Value Change');
      await page.locator('.debug-breakpoints .codicon-debug-breakpoint-data').waitFor();
      await toolbar(/^Continue/).click();
      await editor.command('RankScope: Show Job');
      const job = await editor.panel('jobs');
      await job.getByText('On rank 0, token changed from 0 to 1, in the call on this line.').waitFor();
      await editor.command('Remove All Breakpoints');
      await page.locator('.debug-breakpoints .codicon-debug-breakpoint-data').waitFor({ state: 'hidden' });
      await toolbar(/^Continue/).click();
    });

    it('shows a segmentation fault in the Job panel', async () => {
      const job = await editor.panel('jobs');
      await job.getByText('Rank 1 received SIGSEGV (Segmentation fault) at address 0x8.').waitFor();
      await eventually(
        () => textsOf(job.getByRole('option')),
        ['Rank 0 waits for 1', `Rank 1 SIGSEGV at ${place('FAULT')}`, 'Rank 2 waits for 1'],
      );
      await scope('Locals of rank 1').waitFor();
      await editor.screenshots('debug-fault');
      await editor.assertFitsHalfWidth();
      await stop();
    });
  });

  describe('on a Fortran program', () => {
    const source = 'debug/names.f90';

    it('shows variables that have the names of intrinsics, and those of modules', async () => {
      await editor.reset();
      await goTo(source, 'CALL');
      await pressKey('F9');
      await start('F5', source, 1, ['-O0']);
      await shows('loc', '(10, 20, 30)');
      await scope('Locals of rank 0').click();
      await scope('Modules of rank 0').click();
      await variable('state').click();
      await shows('rank', '0');
    });

    it('steps into a procedure, where its arguments have their values', async () => {
      await toolbar(/^Step Into/).click();
      await marksIn(source, { BODY: '0' });
      await shows('weights', '(1, 2, 3)');
      await editor.screenshots('debug-fortran', ['dark']);
      await stop();
      await editor.command('Remove All Breakpoints');
    });
  });

  describe('on a faulty job', () => {
    it('stops on the hidden NaN, in the frame that has made it', async () => {
      const source = 'cases/hidden_nan.c';
      await editor.reset();
      await start('F5', source, 2);
      await page
        .locator('.exception-widget', { hasText: 'A NaN enters MPI_MAX in element 0' })
        .waitFor({ timeout: 100_000 });
      await shows('step', '123457');
      await shows('rank', '1');
      await (await editor.panel('jobs')).getByText('at hidden_nan.c:12', { exact: true }).waitFor();
      await editor.hidePanel();
      await editor.screenshots('debug-nan');
      await stop();
    });

    it('attaches to a job that hangs, and leaves it running', async () => {
      await editor.reset();
      const program = compile('cases/empty_rank.c', OPEN_MPI);
      const name = await editor.startJob({ name: 'hung', program, ranks: 2, ...LAUNCHER });
      const job = await editor.panel('jobs');
      const tiles = () => textsOf(job.getByRole('option'));
      const hanging = ['Rank 0 in MPI_Allreduce', 'Rank 1 in MPI_Recv'];
      await eventually(tiles, hanging);
      await job.getByRole('button', { name: 'Attach Debugger' }).click();
      await eventually(tiles, ['Rank 0 at empty_rank.c:9', 'Rank 1 at empty_rank.c:11']);
      await editor.screenshots('debug-attach', ['dark']);
      await editor.command('RankScope: Detach Debugger');
      await eventually(tiles, hanging);
      await editor.status(`${name}: running`).waitFor();
    });
  });
});
