import type * as vscode from 'vscode';
import type { Question } from '../inspection/requests';

/** The length that the user last gave for each pointer. It lasts as long as the workspace. */
export class Counts {
  constructor(private readonly state: vscode.Memento) {}

  of(question: Question): string | undefined {
    return this.state.get(keyOf(question));
  }

  async keep(question: Question, count: string): Promise<void> {
    await this.state.update(keyOf(question), count);
  }
}

function keyOf({ scope, expression }: Question): string {
  return `count ${JSON.stringify([scope?.function, expression])}`;
}
