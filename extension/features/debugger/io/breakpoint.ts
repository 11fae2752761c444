import type { DebugProtocol } from '@vscode/debugprotocol';
import { isMpiOrOpenClSymbol } from '../../../core/calls';
import { messageOf } from '../../../core/user-error';
import { isFortranSource } from './frame';
import type { GdbHandle } from './gdb-handle';
import { type MiTuple, text, tuple, tuples } from './mi/values';
import { type StopOptions, StopRule } from './stop-rule';

export type BreakPlace =
  | { readonly kind: 'line'; readonly file: string; readonly line: number }
  | { readonly kind: 'function' | 'entry' | 'data'; readonly name: string }
  | { readonly kind: 'finding'; readonly name: string; readonly filter: string };

export interface BreakRequest extends StopOptions {
  readonly place: BreakPlace;
}

interface Installed {
  readonly number: string;
  /** Null until code for it is loaded; 0 for code without lines. */
  readonly line: number | null;
}

/** One breakpoint of the session, and its copy in each gdb. */
export class Breakpoint {
  readonly rule: StopRule;
  private readonly copies = new Map<GdbHandle, Installed>();
  private gdbError: string | undefined;

  constructor(
    readonly id: number,
    readonly request: BreakRequest,
    jobSize: () => number,
  ) {
    const { place } = request;
    this.rule = new StopRule(
      request,
      place.kind === 'line' ? isFortranSource(place.file) : undefined,
      jobSize,
    );
  }

  isNumbered(gdb: GdbHandle, number: string): boolean {
    return this.copies.get(gdb)?.number === number;
  }

  async install(gdb: GdbHandle): Promise<void> {
    if (this.rule.malformed !== undefined || this.copies.has(gdb)) return;
    const { place } = this.request;
    const { ranks, expression } = this.rule;
    // In a Fortran program gdb would look for the name in lower case.
    const isOfC = place.kind === 'function' ? isMpiOrOpenClSymbol(place.name) : place.kind !== 'line';
    const where =
      place.kind === 'line'
        ? ['--source', place.file, '--line', `${place.line}`]
        : [...(place.kind === 'function' ? [] : ['--qualified']), '--function', place.name];
    try {
      const condition =
        (ranks ?? expression) ? ['-c', await gdb.conditions.define(this.id, ranks, expression)] : [];
      const reply = await gdb.mi.send(
        `-break-insert${isOfC ? ' --language c' : ''} -f`,
        ...condition,
        ...where,
      );
      this.update(gdb, tuple(reply, 'bkpt'));
    } catch (error) {
      this.gdbError = messageOf(error);
    }
  }

  async remove(): Promise<void> {
    await Promise.all([...this.copies].map(([gdb, { number }]) => gdb.mi.attempt(`-break-delete ${number}`)));
  }

  /** `fields` is gdb's description of the breakpoint. */
  update(gdb: GdbHandle, fields: MiTuple): void {
    const place = [fields, ...tuples(fields, 'locations')].find((one) => text(one, 'addr').startsWith('0x'));
    this.copies.set(gdb, {
      number: text(fields, 'number'),
      line: place ? Number(text(place, 'line')) : null,
    });
  }

  describe(): DebugProtocol.Breakpoint {
    const { place } = this.request;
    const found = [...this.copies.values()].find(({ line }) => line !== null);
    const line = place.kind === 'line' ? { line: found?.line ?? place.line } : {};
    const problem = this.rule.problem ?? (found ? undefined : this.gdbError);
    if (found && !problem) return { id: this.id, verified: true, ...line };
    const waiting =
      this.copies.size === 0
        ? 'No rank has started yet.'
        : 'No rank has loaded code for this yet, or it was built without -g.';
    return {
      id: this.id,
      verified: false,
      ...line,
      reason: problem ? 'failed' : 'pending',
      message: problem ?? waiting,
    };
  }
}
