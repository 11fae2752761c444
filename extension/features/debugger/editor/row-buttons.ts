import * as vscode from 'vscode';
import * as v from 'valibot';

/** VS Code's commands, and their requests. */
const REQUESTS = {
  continue: 'continue',
  pause: 'pause',
  stepOver: 'next',
  stepInto: 'stepIn',
  stepOut: 'stepOut',
};
/** The second argument of a command that comes from a thread's row in the Call Stack view. */
const ROW = v.object({ sessionId: v.string(), threadId: v.pipe(v.string(), v.regex(/:\d+$/)) });

/**
 * Makes the buttons on a rank's row act on that rank alone. VS Code sends an adapter the same request for them as for
 * the toolbar, so while a RankScope session is the active one, these commands stand in front of VS Code's own. They
 * pass on all but those rows' presses.
 */
export class RowButtons implements vscode.Disposable {
  private readonly registered = new Map<string, vscode.Disposable>();
  /** The commands that are being passed on, once for each press. */
  private readonly passing: string[] = [];
  private readonly subscription = vscode.debug.onDidChangeActiveDebugSession(() => this.update());

  dispose(): void {
    this.subscription.dispose();
    for (const registration of this.registered.values()) registration.dispose();
  }

  private update(): void {
    const session = vscode.debug.activeDebugSession;
    const isOurs = session?.type === 'rankscope' && !session.configuration.noDebug;
    for (const [name, request] of Object.entries(REQUESTS)) {
      const command = `workbench.action.debug.${name}`;
      const wanted = isOurs && !this.passing.includes(command);
      if (wanted === this.registered.has(command)) continue;
      this.registered.get(command)?.dispose();
      this.registered.delete(command);
      const run = (...args: unknown[]): Promise<unknown> => this.run(command, request, args);
      if (wanted) this.registered.set(command, vscode.commands.registerCommand(command, run));
    }
  }

  private async run(command: string, request: string, args: readonly unknown[]): Promise<unknown> {
    const session = vscode.debug.activeDebugSession;
    const [, row] = args;
    if (v.is(ROW, row) && row.sessionId === session?.id) {
      const threadId = Number(row.threadId.split(':').at(-1));
      return session.customRequest(request, { threadId, singleThread: true });
    }
    this.passing.push(command);
    this.update();
    try {
      return await vscode.commands.executeCommand(command, ...args);
    } finally {
      this.passing.splice(this.passing.indexOf(command), 1);
      this.update();
    }
  }
}
