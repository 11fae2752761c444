import * as vscode from 'vscode';
import { printable } from '../../../core/printable';
import type { Job as Run } from '../../../launch/job';
import type { Shell } from '../../../shell/shell';
import { outcomeOf, showCommand } from './describe';

/** Resets the terminal's modes, and clears its screen and what has scrolled off. */
const RESET = '\x1bc\x1b[3J';

/** The window's terminals for jobs. One whose job has ended is used for the next. */
export class Terminals {
  private readonly all = new Set<JobTerminal>();

  /** `onClosed` is called when the user, and not a closing window, has closed the terminal of a running job. */
  constructor(shell: Shell, onClosed: (run: Run) => unknown) {
    shell.own(
      vscode.window.onDidCloseTerminal((closed) => {
        const own = [...this.all].find(({ terminal }) => terminal === closed);
        if (!own) return;
        this.all.delete(own);
        if (own.isBusy && closed.exitStatus?.reason === vscode.TerminalExitReason.User)
          void shell.attempt(() => onClosed(own.run));
      }),
      new vscode.Disposable(() => this.all.forEach(({ terminal }) => terminal.dispose())),
    );
  }

  /** The terminal that still shows the job of this recording. */
  find(directory: string): vscode.Terminal | undefined {
    return [...this.all].find(({ run }) => run.directory === directory)?.terminal;
  }

  open(run: Run): vscode.Terminal {
    const known = this.find(run.directory);
    if (known) return known;
    const idle = [...this.all].findLast(({ isBusy }) => !isBusy);
    idle?.reuseFor(run);
    const own = idle ?? new JobTerminal(run);
    this.all.add(own);
    return own.terminal;
  }
}

/** A terminal on a job's standard streams. */
class JobTerminal implements vscode.Pseudoterminal {
  readonly terminal: vscode.Terminal;
  isBusy = true;
  private readonly output = new vscode.EventEmitter<string>();
  private readonly names = new vscode.EventEmitter<string>();
  readonly onDidWrite = this.output.event;
  readonly onDidChangeName = this.names.event;
  private size: vscode.TerminalDimensions | undefined;
  /** VS Code drops what is written before it has opened the terminal. */
  private isOpen = false;
  private stopListening: (() => void) | undefined;

  constructor(public run: Run) {
    this.terminal = vscode.window.createTerminal({
      name: printable(run.description.name),
      iconPath: new vscode.ThemeIcon('server-process'),
      pty: this,
      isTransient: true,
    });
    this.noteEndOf(run);
  }

  reuseFor(run: Run): void {
    this.stopListening?.();
    this.run = run;
    this.isBusy = true;
    this.noteEndOf(run);
    if (!this.isOpen) return;
    this.output.fire(RESET);
    this.showRun();
  }

  open(size: vscode.TerminalDimensions | undefined): void {
    this.isOpen = true;
    this.size = size;
    this.showRun();
  }

  close(): void {
    this.stopListening?.();
  }

  handleInput(text: string): void {
    // Another window may have given the job its own size.
    this.sendSize();
    this.run.terminal?.write(text);
  }

  setDimensions(size: vscode.TerminalDimensions): void {
    this.size = size;
    this.sendSize();
  }

  private sendSize(): void {
    if (this.size) this.run.terminal?.resize(this.size.columns, this.size.rows);
  }

  private noteEndOf(run: Run): void {
    void run.ended.then(() => (this.isBusy = false));
  }

  private showRun(): void {
    const { run } = this;
    const remark = (text: string): void => this.output.fire(`\x1b[0;2m${printable(text)}\x1b[0m\r\n`);
    this.names.fire(printable(run.description.name));
    this.sendSize();
    remark(`$ ${showCommand(run.description)}`);
    this.stopListening = run.terminal?.onOutput((text) => this.output.fire(text));
    void run.ended.then((end) => {
      this.output.fire('\r\n');
      remark(`Job ${outcomeOf({ ...run.description, end }, 'ended')}.`);
      run.notices.forEach(remark);
    });
  }
}
