import { UserError } from '../../../core/user-error';
import type { MiClient } from './mi/client';

const SCRIPT = `
import gdb

class RankScopeHolds(gdb.Function):
    ranks = {}
    conditions = {}

    def invoke(self, key):
        ranks, expression = self.conditions[int(key)]
        if ranks is not None and self.ranks.get(gdb.selected_inferior().num) not in ranks:
            return False
        # This makes the frame's language the current one.
        gdb.selected_frame().select()
        try:
            return not expression or bool(gdb.parse_and_eval(expression))
        except gdb.error as error:
            raise gdb.GdbError(str(error))

RankScopeHolds("_rankscope_holds")
`;

/** Encodes text as a Python expression, in hex so that no character needs escaping. */
export function pythonText(text: string): string {
  return `bytes.fromhex("${Buffer.from(text).toString('hex')}").decode()`;
}

/**
 * The conditions of one gdb's breakpoints. gdb would look up a condition's variables in one inferior only, and
 * turn the breakpoint off in the others. So a function looks them up in the rank that has hit it.
 */
export class Conditions {
  private hasPython = false;

  constructor(private readonly mi: MiClient) {}

  async setUp(): Promise<void> {
    this.hasPython = await this.run(`exec(${pythonText(SCRIPT)})`).then(
      () => true,
      () => false,
    );
  }

  async addRank(inferior: number, rank: number): Promise<void> {
    if (this.hasPython) await this.run(`RankScopeHolds.ranks[${inferior}] = ${rank}`);
  }

  /** Returns the condition to give to gdb. `key` is any unique number. */
  async define(key: number, ranks: readonly number[] | null, expression: string): Promise<string> {
    if (!this.hasPython) {
      throw new UserError(
        'A condition needs a gdb with Python.',
        'Install the package gdb, not gdb-minimal.',
      );
    }
    const set = ranks ? `{${ranks.join()}}` : 'None';
    await this.run(`RankScopeHolds.conditions[${key}] = (${set}, ${pythonText(expression)})`);
    return `$_rankscope_holds(${key})`;
  }

  private run(statement: string): Promise<unknown> {
    return this.mi.send('-interpreter-exec console', `python ${statement}`);
  }
}
