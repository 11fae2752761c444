import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Frame, Page } from 'playwright-core';
import { ROOT, scratch } from '../../support/programs';
import { startBrowser } from './browser';
import { atHalfWidth, layoutFaults, panelFrames } from './half-width';
import { clickRow, pressIn, typeIn } from './keys';
import { startServer } from './server';
import { SETTINGS, THEMES } from './settings';

const WAIT_MS = 45_000;
const IS_ALIVE = /: running|stopped in the debugger/;
const INPUT = '.quick-input-box input';
const SCREENSHOTS = path.join(ROOT, 'build', 'screenshots');
const PYTHON_EXTENSION = path.join(__dirname, 'python-extension');

/** Polls until `probe` gives something truthy, and returns that. */
export async function until(what, probe, timeout = WAIT_MS) {
  const began = Date.now();
  for (;;) {
    const result = await probe();
    if (result) return result;
    const waited = Date.now() - began;
    if (waited > timeout) throw new Error(`Timed out waiting for ${what}`);
    // Each look takes the page's time from what is waited for.
    await sleep(Math.min(250, 50 + waited / 10));
  }
}

/** Waits until the locator's text has had `count` different values, and returns them. */
export async function valuesOf(locator, count = 2) {
  const seen = new Set();
  await until(`${count} values of ${locator}`, async () => seen.add(await locator.innerText()).size >= count);
  return [...seen];
}

/** A real VS Code window with the packaged extension, driven as a user would drive it. */
export class Editor {
  /** Uncaught errors and content security violations of the panels. */
  readonly panelErrors = [];
  readonly workspace;
  /** The one that is open. */
  folder;
  private configurations = 0;

  constructor(
    readonly page: Page,
    readonly address,
    readonly home,
  ) {
    this.workspace = path.join(home, 'projects', 'simulation');
    mkdirSync(path.join(this.workspace, '.vscode'), { recursive: true });
    page.setDefaultTimeout(WAIT_MS);
    page.on(
      'pageerror',
      ({ stack = '' }) => stack.includes('/dist/webview/') && this.panelErrors.push(stack),
    );
    page.on('console', (message) => {
      if (
        /Content Security Policy/.test(message.text()) &&
        message.location().url.includes('/dist/webview/')
      ) {
        this.panelErrors.push(message.text());
      }
    });
  }

  /** Loads the window afresh, which ends its extension host. */
  async load(folder = this.workspace) {
    this.folder = folder;
    await this.page.goto(`${this.address}/?folder=${encodeURIComponent(folder)}`);
    // Without a GPU, every spinner and progress bar keeps a core busy.
    await this.page.addStyleTag({
      content:
        '*, ::before, ::after { animation: none !important } .part.titlebar { outline: none !important }',
    });
    // The activity bar is drawn from a cache, before all commands exist.
    await until('the window', () =>
      this.page.evaluate(
        (marks) => marks.every((mark) => performance.getEntriesByName(mark).length > 0),
        ['code/didLoadExtensions', 'code/LifecyclePhase/Restored'],
      ),
    );
    await this.page.locator('.activitybar a[aria-label^="RankScope"]').waitFor();
    if (folder === this.workspace) await this.watcherStarted();
  }

  /** VS Code misses a file's change until its watcher runs, and only a change that it notices shows that it does. */
  private async watcherStarted() {
    const name = `window ${randomUUID()}`;
    const shown = this.page.locator('[id="status.debug"]', { hasText: name });
    let changedAt = 0;
    await until('the watcher of files', () => {
      if (Date.now() - changedAt > 1000) {
        this.replaceConfigurations({ name });
        changedAt = Date.now();
      }
      return shown.isVisible();
    });
  }

  private replaceConfigurations(attributes) {
    const configurations = [{ type: 'rankscope', request: 'launch', ...attributes }];
    writeFileSync(path.join(this.workspace, '.vscode', 'launch.json'), JSON.stringify({ configurations }));
  }

  /** Replaces the workspace's settings. Unlike the user's, they are read again when they change. */
  configure(settings = {}) {
    writeFileSync(path.join(this.workspace, '.vscode', 'settings.json'), JSON.stringify(settings));
  }

  /** Runs a command from the palette by its whole title, such as `RankScope: Run Job`. */
  async command(title) {
    await this.quickOpen(`>${title}`, title);
  }

  /** Types into Quick Open and takes the row with this label. */
  async quickOpen(text, label) {
    await this.pressInWindow('F1');
    await this.type(text);
    await this.pick(label);
  }

  /** Presses a key with the focus on the title bar, since a panel or a terminal would keep the key or pass it on late. */
  async pressInWindow(key) {
    await pressIn(this.page, '.part.titlebar', key);
  }

  /** Takes an item from the context menu of `target`, once `meanwhile` is through. */
  async menu(target, name, meanwhile = async () => {}) {
    await target.click({ button: 'right' });
    const item = this.page.getByRole('menuitem', { name });
    await item.hover();
    await meanwhile();
    // A menu ignores the mouse button for its first 100 ms, but not the keyboard.
    await item.press('Enter');
  }

  get input() {
    return this.page.locator(INPUT);
  }

  /** Replaces the text in the open quick pick or input box. */
  async type(text) {
    await typeIn(this.page, INPUT, text);
  }

  /** Closes the open quick pick or input box. */
  async dismiss() {
    await pressIn(this.page, INPUT, 'Escape');
    await this.input.waitFor({ state: 'hidden' });
  }

  /** Takes a row of the open quick pick by its whole label. */
  async pick(label) {
    await clickRow(this.page, label);
  }

  /** Answers the input box or file dialog whose title contains `title`. */
  async answer(title, text) {
    const heading = this.page.locator('.quick-input-title', { hasText: title });
    await heading.waitFor();
    const widget = this.page.locator('.quick-input-widget');
    const isFileDialog = await widget.getByRole('button', { name: 'OK' }).isVisible();
    // A file dialog overwrites the box when it has listed its first folder, and goes by the listed folder.
    if (isFileDialog) await this.folderListed();
    await this.type(text);
    if (isFileDialog) await this.folderListed();
    await pressIn(this.page, INPUT, 'Enter');
    if (isFileDialog) await heading.waitFor({ state: 'hidden' });
  }

  /** Waits until the file dialog lists the folder of the path in its box. */
  private async folderListed() {
    let state;
    const isListed = async () => {
      state = await this.page.locator('.quick-input-widget').evaluate((widget) => ({
        typed: widget.querySelector<HTMLInputElement>('.quick-input-box input').value,
        rows: [...widget.querySelectorAll('.monaco-list-row')].map(
          (row) => row.querySelector('.label-name').textContent,
        ),
      }));
      if (!state.typed.startsWith('/')) return false;
      const entries = readdirSync(state.typed.replace(/[^/]*$/, ''), { withFileTypes: true });
      const names = ['..', ...entries.map(({ name }) => name)];
      const fewest = entries.some((entry) => entry.isDirectory()) ? 2 : 1;
      return state.rows.length >= fewest && state.rows.every((name) => names.includes(name));
    };
    await until('a listing', isListed).catch(() => assert.fail(`No listing: ${JSON.stringify(state)}`));
  }

  /** Closes all editors and opens a recording, which becomes the active job and shows in the Job panel. */
  async openRecording(directory) {
    // An earlier job may have the same name and status, so only a new tab shows that this one is open.
    await this.closeEditors();
    await this.command('RankScope: Open Recording…');
    await this.answer('Open Recording', `${directory}/`);
    await this.page.locator('.tab.active', { hasText: 'Job: ' }).waitFor();
  }

  /** Makes a `rankscope` launch configuration with these attributes the only one, and returns its unique name. */
  async writeConfiguration({ name: stem = 'job', ...attributes }) {
    const name = `${stem} ${++this.configurations}`;
    this.replaceConfigurations({ name, ...attributes });
    await this.page.locator('[id="status.debug"]', { hasText: name }).waitFor();
    return name;
  }

  /** Starts such a configuration, by default without the debugger, and returns its name. */
  async launch(attributes) {
    const name = await this.writeConfiguration({ noDebug: true, ...attributes });
    await this.quickOpen(`debug ${name}`, name);
    return name;
  }

  /** Launches, and waits until the job is the active one. */
  async startJob(attributes) {
    const name = await this.launch(attributes);
    await this.status(`${name}:`).waitFor();
    // It opens the bottom panel, which moves everything else.
    await this.terminal().waitFor();
    return name;
  }

  /** Stops the active job if it still runs. */
  async stopJob() {
    if (!(await this.status(IS_ALIVE).isVisible())) return;
    await this.command('RankScope: Stop Job');
    await this.status(IS_ALIVE).waitFor({ state: 'hidden' });
  }

  /** The status-bar item of the active job, such as `solver: running` or `solver: finished`. */
  status(text: string | RegExp = '') {
    return this.page.locator('.statusbar-item[id="rankscope.rankscope.job"]', { hasText: text });
  }

  /** The frame of the open panel that is built from `webview/NAME`. */
  async panel(name, timeout = WAIT_MS): Promise<Frame> {
    return until(`the ${name} panel`, async () => (await panelFrames(this.page)).get(name), timeout);
  }

  /** Shows the RankScope side bar and returns its view with this title, unfolded. */
  async view(title) {
    const tab = this.page.locator('.activitybar .action-item:has(a[aria-label^="RankScope"])');
    if ((await tab.getAttribute('aria-selected')) !== 'true') await tab.click();
    const header = this.page.locator('.pane-header h3.title', { hasText: title });
    const view = this.page.locator('.sidebar .pane', { has: header });
    // A window that has loaded again may have the layout of some seconds before.
    const bar = view.locator('.pane-header');
    if ((await bar.getAttribute('aria-expanded')) === 'false') await header.click();
    return view;
  }

  /** The terminal that is in front, once it shows this text. */
  terminal(text = '') {
    return this.page.locator('.terminal-wrapper.active .xterm-screen', { hasText: text });
  }

  notification(text) {
    return this.page.locator('.notification-toast', { hasText: text });
  }

  /** Waits for a modal dialog with this text, presses a button and returns all that the dialog said. */
  async dialog(text, button) {
    const box = this.page.locator('.monaco-dialog-box', { hasText: text });
    const said = await box.innerText();
    await box.getByRole('button', { name: button, exact: true }).click();
    return said;
  }

  /** `dark`, `light` or `contrast`. */
  async theme(kind) {
    const { name, className, panelClass } = THEMES[kind];
    const applied = this.page.locator(`.monaco-workbench.${className}`);
    if (await applied.count()) return;
    this.configure({ 'workbench.colorTheme': name });
    await applied.waitFor();
    for (const frame of (await panelFrames(this.page)).values())
      await frame.locator(`body.${panelClass}`).waitFor({ state: 'attached' });
  }

  /** Fails if, at half width, a visible panel cuts off or covers a text, or scrolls sideways as a whole. */
  async assertFitsHalfWidth() {
    const faults = [];
    const count = await atHalfWidth(this.page, async (panel) => faults.push(...(await layoutFaults(panel))));
    assert.ok(count > 0, 'No panel is visible');
    assert.deepEqual(faults, []);
  }

  /**
   * Writes `build/screenshots/NAME-THEME.png` for each theme, and `NAME-half-PANEL-THEME.png` of each visible panel
   * at half width, and leaves the dark theme on. A change of theme takes seconds, so this is done only for
   * RANKSCOPE_SCREENSHOTS, or `always`.
   */
  async screenshots(name, themes = ['dark', 'light'], { always = false } = {}) {
    // Away from anything that would show a tooltip.
    await this.page.mouse.move(24, 600);
    if (!always && !process.env.RANKSCOPE_SCREENSHOTS) return;
    for (const kind of themes) {
      await this.theme(kind);
      await this.page.screenshot({ path: path.join(SCREENSHOTS, `${name}-${kind}.png`) });
      if (!process.env.RANKSCOPE_SCREENSHOTS) continue;
      await atHalfWidth(this.page, async (panel) => {
        const half = `${name}-half-${await panel.locator('#root').getAttribute('data-panel')}`;
        const clip = await (await panel.frameElement()).boundingBox();
        await this.page.screenshot({ path: path.join(SCREENSHOTS, `${half}-${kind}.png`), clip });
        if (kind === themes[0])
          for (const fault of await layoutFaults(panel)) console.log(`${half}: ${fault}`);
      });
    }
    await this.theme('dark');
  }

  /** Ends the active job and closes all editors, the bottom panel and notifications. */
  async reset() {
    if (await this.input.isVisible()) await this.dismiss();
    await this.stopJob();
    // The session outlasts its job for a moment, and would take the next F5.
    await this.page.locator('.debug-toolbar').waitFor({ state: 'hidden' });
    await this.closeEditors();
    await this.hidePanel();
    if (await this.notification('').count()) await this.command('Notifications: Clear All Notifications');
  }

  /** Returns when they are gone, so that `panel` cannot find one that is closing. */
  async closeEditors() {
    const tab = this.page.locator('.editor-group-container .tab').first();
    if (!(await tab.count())) return;
    await this.command('View: Close All Editors');
    await tab.waitFor({ state: 'detached' });
    await until('the panels to close', async () => (await panelFrames(this.page)).size === 0);
  }

  /** Hides the bottom panel, with the terminal and Problems. */
  async hidePanel() {
    const button = this.page.locator('.part.panel [aria-label^="Hide Panel"]');
    if (await button.isVisible()) await button.click();
  }

  /** Trusts the open folder, which starts in Restricted Mode. */
  async trust() {
    const restricted = this.page.locator('[id="status.workspaceTrust"]');
    await restricted.click();
    await this.page
      .locator('.workspace-trust-editor')
      .getByRole('button', { name: /^Trust\b/ })
      .first()
      .click();
    await restricted.waitFor({ state: 'hidden' });
    await this.command('View: Close All Editors');
    await this.page.locator('.workspace-trust-editor').waitFor({ state: 'hidden' });
  }
}

let shared: Promise<Editor> | undefined;
const stops = [];
/** The test file whose failure has left the window in an unknown state. */
let failedFile;

async function start(extensions) {
  const home = scratch('editor');
  const server = await startServer(home, extensions);
  stops.push(server.stop);
  const browser = await startBrowser(home);
  stops.unshift(() => browser.close());
  const editor = new Editor(browser.pages()[0], server.address, home);
  mkdirSync(path.join(home, 'data', 'User'), { recursive: true });
  writeFileSync(path.join(home, 'data', 'User', 'settings.json'), JSON.stringify(SETTINGS));
  await editor.load();
  await editor.trust();
  return editor;
}

/** The window that editor tests share until one fails. Call it in `before`, and `leaveEditor` beside that. */
export async function openEditor(extensions = [PYTHON_EXTENSION]): Promise<Editor> {
  const editor = await (shared ??= start(extensions));
  if (editor.folder !== editor.workspace) await editor.load();
  return editor;
}

/**
 * Adds the hook that ends a file. If all its tests have passed, that resets the window and runs `tidy`. Otherwise
 * it closes the window, which ends its jobs and its debugger, and the next file gets a new one.
 */
export function leaveEditor(tidy: () => unknown = () => undefined) {
  after(async function () {
    let isTidy = false;
    try {
      if (testsOf(this.test.parent).some(({ state }) => state !== 'passed')) return;
      await (await shared).reset();
      await tidy();
      isTidy = true;
    } finally {
      if (!isTidy) await closeEditor();
    }
  });
}

const testsOf = (suite) => [...suite.tests, ...suite.suites.flatMap(testsOf)];

export async function closeEditor() {
  shared = failedFile = undefined;
  for (const stop of stops.splice(0)) await stop();
}

// The benchmarks use the window too, without mocha.
globalThis.beforeEach?.(function () {
  // A file's tests build on each other, so the rest would only wait out their time limits.
  if (this.currentTest.file === failedFile) this.skip();
});

globalThis.afterEach?.(async function () {
  const editor = await shared?.catch(() => undefined);
  if (editor && this.currentTest.state === 'failed') {
    failedFile = this.currentTest.file;
    // The file's later suites would still start their jobs.
    for (const suite of this.test.parent.suites.filter(({ file }) => file === failedFile))
      for (const inner of suite.suites) inner.bail(true);
    const name = this.currentTest.title.replace(/\W+/g, '-');
    await editor.page.screenshot({ path: path.join(SCREENSHOTS, `failed-${name}.png`) });
  }
  const errors = editor?.panelErrors.splice(0) ?? [];
  if (errors.length > 0) throw new Error(`A panel failed:\n${errors.join('\n')}`);
});

globalThis.after?.(closeEditor);
