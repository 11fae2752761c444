import { type Python, pythonText } from './python/python';

/**
 * The conditions of one gdb's breakpoints. gdb would look up a condition's variables in one inferior only, and
 * turn the breakpoint off in the others. So a function looks them up in the rank that has hit it.
 */
export class Conditions {
  constructor(private readonly python: Python) {}

  async addRank(inferior: number, rank: number): Promise<void> {
    if (this.python.isLoaded) await this.python.run(`rankscope.rank_of_inferior[${inferior}] = ${rank}`);
  }

  /** Returns the condition to give to gdb. `key` is any unique number. */
  async define(key: number, ranks: readonly number[] | null, expression: string): Promise<string> {
    this.python.require('A condition');
    const set = ranks ? `{${ranks.join()}}` : 'None';
    await this.python.run(`rankscope.conditions[${key}] = (${set}, ${pythonText(expression)})`);
    return `$_rankscope_holds(${key})`;
  }
}
