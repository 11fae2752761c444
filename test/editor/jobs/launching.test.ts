import assert from 'node:assert/strict';
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { json } from '../../support/cli';
import { processesOf } from '../../support/processes';
import { compile, MPICH, OPEN_MPI, scratch } from '../../support/programs';
import { Editor, leaveEditor, openEditor, until } from '../support/editor';
import { giveRoomTo } from '../support/side-bar';

describe('starting and ending jobs in the editor', () => {
  let editor;
  before(async () => (editor = await openEditor()));
  leaveEditor();

  const row = async (name) => (await editor.view('Jobs')).getByRole('treeitem').filter({ hasText: name });

  /** Starts a job that only sleeps. `gone` waits for its process to end. */
  async function startSleeper(name = 'sleeper') {
    const file = path.join(scratch(), 'pid');
    const unique = await editor.startJob({
      name,
      command: 'echo $$ > "$FILE"; exec sleep 100',
      env: { FILE: file },
    });
    const pid = await until('the pid', () => existsSync(file) && Number(readFileSync(file, 'utf8')));
    assert.ok(existsSync(`/proc/${pid}`));
    return { name: unique, gone: () => until('the job to end', () => !existsSync(`/proc/${pid}`), 20_000) };
  }

  async function recordingPath() {
    await editor.page.evaluate(() => navigator.clipboard.writeText(''));
    await editor.command('RankScope: Copy Recording Path');
    return until('the path', () => editor.page.evaluate(() => navigator.clipboard.readText()));
  }

  it('runs a program that is picked from the workspace, and offers it again', async () => {
    const folder = path.join(editor.workspace, 'répertoire de calcul');
    mkdirSync(folder);
    copyFileSync(compile('cases/minloc_tie.c', OPEN_MPI), path.join(folder, 'tie'));
    await editor.command('RankScope: Run Job');
    await editor.pick('répertoire de calcul/tie');
    await editor.answer('Ranks', '4');
    await editor.status('tie: finished, 4 ranks').waitFor();
    await editor.terminal('1.5 at 1').waitFor();
    await editor.command('RankScope: Run Job');
    await editor.page
      .locator('.quick-input-list .monaco-list-row', { hasText: /Last Job.*-n 4 .*tie/ })
      .waitFor();
    await editor.screenshots('run-job', ['dark']);
    await editor.dismiss();
    rmSync(folder, { recursive: true });
  });

  it('runs a pasted line, and runs it again', async () => {
    const file = path.join(scratch(), 'runs');
    await editor.command('RankScope: Run Job');
    await editor.page.locator('.quick-input-title', { hasText: 'Run Job' }).waitFor();
    await editor.type(`echo run >> ${file}; exit 3`);
    await editor.pick('Run This Line');
    await editor.status('failed with exit code 3').waitFor();
    await editor.command('RankScope: Run Again');
    await until('the second run', () => readFileSync(file, 'utf8') === 'run\nrun\n');
    // Until it has ended, the next job would need a terminal of its own.
    await (await row('exit code 3')).nth(1).waitFor();
  });

  it('runs one job when Run Again is pressed twice, asks before a second, and stops it', async () => {
    const { name, gone } = await startSleeper('twice');
    await editor.stopJob();
    await gone();
    const restore = await giveRoomTo(editor, 'Jobs');
    const rows = await row(name);
    const runAgain = async (options = {}) => {
      await rows.last().hover();
      await rows.last().getByRole('button', { name: 'Run Again' }).click(options);
    };
    await runAgain({ clickCount: 2 });
    await editor.status(`${name}: running`).waitFor();
    // The new row pushes the old one from under the pointer.
    await rows.nth(1).waitFor();
    await runAgain();
    await editor.dialog(`Another run of ${name} is still going`, 'Cancel');

    await rows.last().locator('.label-name').click();
    await editor.status(`${name}: stopped`).waitFor();
    await until('the mark on the earlier run', async () => {
      const labels = await rows.evaluateAll((all) => all.map((one) => one.ariaLabel).join('\n'));
      return /^.*, \d\d:\d\d:\d\d · running\n.*, \d\d:\d\d:\d\d · stopped.*, active$/.test(labels);
    });
    await editor.command('RankScope: Stop Job');
    await editor.page.locator('.quick-input-title', { hasText: 'Stop Job' }).waitFor();
    await editor.screenshots('stop-which');
    await editor.pick(name);
    await rows.first().filter({ hasText: 'stopped' }).waitFor();
    await editor.terminal('Job stopped').waitFor();
    await editor.command('RankScope: Stop Job');
    await editor.notification('No job is running').waitFor();
    // Every job so far has had the same terminal.
    assert.equal(await editor.page.locator('.terminal-wrapper').count(), 1);
    assert.equal(await editor.page.locator('.terminal-tabs-entry').filter({ visible: true }).count(), 0);
    assert.doesNotMatch(await editor.terminal('Job stopped').innerText(), /exit 3/);
    await restore();
  });

  it('stops a job whose terminal is closed', async () => {
    const { name, gone } = await startSleeper();
    await editor.terminal('exec sleep').waitFor();
    await editor.command('Terminal: Kill the Active Terminal Instance');
    await gone();
    await editor.status(`${name}: stopped`).waitFor();
  });

  it('explains a launch configuration that cannot run', async () => {
    await editor.launch({ program: './solver', ranks: 0 });
    assert.match(await editor.dialog('"ranks" is 0', 'Cancel'), /Give a whole number from 1/);
    await editor.launch({ program: './no {such} program', ranks: 2 });
    await editor.dialog('no {such} program', 'Cancel');
  });

  it('restarts and stops a job from the debug toolbar', async () => {
    const { name, gone } = await startSleeper();
    const press = (button) =>
      editor.page.locator('.debug-toolbar').getByRole('button', { name: button }).last().click();
    await press(/^Restart/);
    await gone();
    await (await row(name)).nth(1).waitFor();
    await editor.status(`${name}: running`).waitFor();
    await press(/^Stop/);
    await editor.status(`${name}: stopped`).waitFor();
  });

  it('starts the chosen configuration with F5 and with Ctrl+F5', async () => {
    const rows = await row(await editor.startJob({ name: 'keys', command: 'true' }));
    for (const [earlier, key] of ['F5', 'Control+F5'].entries()) {
      await rows.filter({ hasText: 'finished' }).nth(earlier).waitFor();
      await editor.page.locator('.debug-toolbar').waitFor({ state: 'hidden' });
      await editor.pressInWindow(key);
      await rows.nth(earlier + 1).waitFor();
    }
  });

  it('checks the machine', async () => {
    await editor.command('RankScope: Check This Machine');
    await editor.page.locator('.part.panel .view-line', { hasText: /ok:\sLaunching/ }).waitFor();
  });

  it('interrupts a job with Ctrl+C in its terminal', async () => {
    const { name, gone } = await startSleeper();
    await editor.terminal('exec sleep').click();
    await editor.page.keyboard.press('Control+C');
    await gone();
    await editor.status(`${name}: interrupted by Ctrl+C`).waitFor();
    await editor.terminal('Job interrupted by Ctrl+C').waitFor();
  });

  it('saves a copy of a recording that the command can read', async () => {
    const copy = path.join(scratch(), 'copy');
    await editor.command('RankScope: Save Recording As…');
    await editor.answer('Save Recording As', copy);
    const warning = editor.notification('Check for secrets');
    await warning.waitFor();
    await editor.notification('Saving').waitFor({ state: 'hidden' });
    assert.equal(json('report', copy).exitCode, 130);
    assert.equal(json('output', copy).text, '^C');
    await warning.getByRole('button', { name: /^Remove Output/ }).click();
    await until('the output to go', () => !existsSync(path.join(copy, 'output-0')));
  });

  it('explains a folder that is no recording', async () => {
    await editor.command('RankScope: Open Recording…');
    await editor.answer('Open Recording', `${scratch()}/`);
    await editor.notification('is not a readable RankScope recording').waitFor();
  });

  describe('across windows', () => {
    let saved, unsaved, mark;

    it('leaves a job running when its window closes', async () => {
      const earlier = await editor.startJob({ name: 'precious', command: 'echo pearl' });
      saved = { name: earlier, directory: await recordingPath() };
      await editor.command('RankScope: Save Recording');
      await (await row(earlier)).filter({ hasText: 'saved' }).waitFor();
      const script = 'exec 3<&0; [ $PMI_RANK = 0 ] && (read a <&3 && echo got $a) & exec "$0" never';
      const command = MPICH.launch(2, 'sh', '-c', script, compile('launch/gated.c', MPICH));
      const name = await editor.startJob({ name: 'orphan', command });
      await editor.status(`${name}: running, 2 ranks`).waitFor();
      unsaved = { name, directory: await recordingPath() };

      const stranger = scratch('untrusted');
      mark = path.join(stranger, '.rankscope-run-example');
      writeFileSync(mark, '');
      await editor.load(stranger);
      assert.notDeepEqual(processesOf(unsaved.directory), []);
    });

    it('starts nothing in an untrusted folder', async () => {
      await (await editor.view('Jobs')).getByText('Jobs run only in a').waitFor();
      await editor.command('RankScope: Run Example');
      await editor.notification('RankScope starts no job in Restricted Mode').waitFor();
      assert.ok(existsSync(mark));
      assert.equal(await editor.status().isVisible(), false);
    });

    it('finds the job again, with its terminal', async () => {
      await editor.load();
      await editor.status(`${unsaved.name}: running, 2 ranks`).waitFor();
      await editor.terminal(/ready[^]*ready/).click();
      await editor.page.keyboard.type('21\n');
      await editor.terminal('got 21').waitFor();
    });

    it('shows it in a second window too, where closing the terminal does not stop it', async () => {
      const second = new Editor(await editor.page.context().newPage(), editor.address, editor.home);
      await second.load();
      await second.status(`${unsaved.name}: running, 2 ranks`).waitFor();
      await second.terminal('got 21').waitFor();
      await second.command('Terminal: Kill the Active Terminal Instance');
      await second.notification('goes on without its terminal').waitFor();
      await second.page.close();
    });

    it('interrupts it from the new window, which is no failure and leaves nothing', async () => {
      await editor.terminal().click();
      await editor.page.keyboard.press('Control+C');
      await editor.status(`${unsaved.name}: interrupted by Ctrl+C, 2 ranks`).waitFor();
      await editor.terminal('Job interrupted by Ctrl+C').waitFor();
      await (await editor.panel('jobs')).getByRole('option', { name: 'Rank 1, interrupted' }).waitFor();
      await until('every process to end', () => processesOf(unsaved.directory).length === 0);
      await editor.screenshots('interrupted');
    });

    it('opens its output by rank, and that of an earlier run', async () => {
      const text = (pattern) => editor.page.locator('.editor-instance .view-lines', { hasText: pattern });
      await editor.command('RankScope: Open Job Output by Rank');
      await text(/Rank\s0.*ready.*got\s21.*Rank\s1.*ready/).waitFor();
      await editor.screenshots('output-by-rank');
      await editor.menu(await row(saved.name), /^Show Job Output/);
      await text('pearl').waitFor();
    });

    it('lists earlier recordings, and prunes only those that are not saved', async () => {
      editor.configure({ 'rankscope.keepRecordings': 0 });
      await editor.load();
      await (await row(unsaved.name)).filter({ hasText: /\d · 2 ranks · interrupted/ }).waitFor();
      await editor.screenshots('earlier-recordings', ['dark']);
      await editor.startJob({ command: 'true' });
      await editor.page.locator('.statusbar-item', { hasText: path.basename(unsaved.directory) }).waitFor();
      await (await row(unsaved.name)).waitFor({ state: 'detached' });
      assert.deepEqual([existsSync(unsaved.directory), existsSync(saved.directory)], [false, true]);
      editor.configure();
    });

    it("shows an earlier recording's command before running it again", async () => {
      await (await row(saved.name)).locator('.label-name').click();
      await editor.status(`${saved.name}: finished`).waitFor();
      await editor.command('RankScope: Run Again');
      assert.match(await editor.dialog('Run the recorded command?', 'Cancel'), /echo pearl/);
    });

    it('deletes a recording', async () => {
      await editor.command('RankScope: Delete Recording');
      await editor.dialog(saved.name, 'Delete');
      await (await row(saved.name)).waitFor({ state: 'detached' });
      assert.equal(existsSync(saved.directory), false);
    });
  });
});
