import type * as vscode from 'vscode';
import type { Settings } from '../core/panels/envelope';

/** Many settings belong to a call site, which an edit of the program may do away with. */
const MAX_SETTINGS = 200;

/** What the user has typed or chosen in one kind of panel. The workspace keeps the most recent. */
export class PanelSettings {
  private readonly key: string;

  constructor(
    private readonly state: vscode.Memento,
    viewType: string,
  ) {
    this.key = `settings ${viewType}`;
  }

  get all(): Settings {
    return this.state.get<Settings>(this.key) ?? [];
  }

  async set(name: string, value: unknown): Promise<void> {
    const others = this.all.filter(([other]) => other !== name);
    await this.state.update(this.key, [...others, [name, value]].slice(-MAX_SETTINGS));
  }
}
