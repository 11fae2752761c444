import * as vscode from 'vscode';
import type { CallSite } from '../../../core/call-site';
import { stableKeyOf, type ViewAs } from '../view-as';

/** Stores the View As choice of each call site in the workspace state. */
export class ViewAsStore implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor(private readonly state: vscode.Memento) {}

  get(site: CallSite): ViewAs | null {
    return this.state.get<ViewAs>(keyOf(site)) ?? null;
  }

  async set(site: CallSite, choice: ViewAs | null): Promise<void> {
    await this.state.update(keyOf(site), choice ?? undefined);
    this.changed.fire();
  }

  dispose(): void {
    this.changed.dispose();
  }
}

function keyOf(site: CallSite): string {
  return `viewAs ${stableKeyOf(site)}`;
}
