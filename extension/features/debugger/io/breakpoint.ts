import type { DebugProtocol } from '@vscode/debugprotocol';
import { isMpiSymbol, isOpenClSymbol } from '../../../core/calls';
import { type BreakCondition, parseBreakCondition } from '../../../core/debugging';
import { messageOf } from '../../../core/user-error';
import type { GdbHandle } from './gdb-handle';
import { parseHitCondition } from './hit-condition';
import { type MiTuple, text, tuple, tuples } from './mi/values';

export type BreakPlace =
  | { readonly kind: 'line'; readonly file: string; readonly line: number }
  | { readonly kind: 'function' | 'entry'; readonly name: string }
  | { readonly kind: 'finding'; readonly name: string; readonly filter: string };

export interface BreakRequest {
  readonly place: BreakPlace;
  readonly condition?: string;
  readonly hitCondition?: string;
  readonly logMessage?: string;
}

interface Installed {
  readonly number: string;
  /** Null until code for it is loaded; 0 for code without lines. */
  readonly line: number | null;
}

/** One breakpoint of the session, and its copy in each gdb. */
export class Breakpoint {
  private readonly copies = new Map<GdbHandle, Installed>();
  private readonly hits = new Map<number, number>();
  private readonly condition: BreakCondition = { ranks: null, expression: '' };
  private readonly counts: ((hits: number) => boolean) | undefined;
  private readonly malformed: string | undefined;
  private gdbError: string | undefined;

  constructor(
    readonly id: number,
    readonly request: BreakRequest,
  ) {
    try {
      this.condition = parseBreakCondition(request.condition);
      this.counts = request.hitCondition?.trim() ? parseHitCondition(request.hitCondition) : undefined;
    } catch (error) {
      this.malformed = messageOf(error);
    }
  }

  /** Counts a hit, and returns whether it meets the hit condition. */
  hit(rank: number): boolean {
    const hits = (this.hits.get(rank) ?? 0) + 1;
    this.hits.set(rank, hits);
    return this.counts?.(hits) ?? true;
  }

  isNumbered(gdb: GdbHandle, number: string): boolean {
    return this.copies.get(gdb)?.number === number;
  }

  async install(gdb: GdbHandle): Promise<void> {
    if (this.malformed !== undefined || this.copies.has(gdb)) return;
    const { place } = this.request;
    const { ranks, expression } = this.condition;
    // In a Fortran program gdb would look for the name in lower case.
    const isOfC =
      place.kind === 'function'
        ? isMpiSymbol(place.name) || isOpenClSymbol(place.name)
        : place.kind !== 'line';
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
    if (found) return { id: this.id, verified: true, ...line };
    const problem = this.malformed ?? this.gdbError;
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
