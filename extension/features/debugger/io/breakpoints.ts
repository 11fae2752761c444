import { isDeepStrictEqual } from 'node:util';
import type { DebugProtocol } from '@vscode/debugprotocol';
import pLimit from 'p-limit';
import { Breakpoint, type BreakRequest } from './breakpoint';
import { EXCEPTION_FILTERS } from './filters';
import type { GdbHandle } from './gdb-handle';
import { type MiTuple, text } from './mi/values';

/** The session's breakpoints and exception filters, kept the same in every gdb. */
export class Breakpoints {
  /** How many ranks the job has, or 0 while that is not known. */
  jobSize = 0;
  /** The groups that a client replaces as a whole: one for each source file, and one for function breakpoints. */
  private readonly groups = new Map<string, readonly Breakpoint[]>();
  private readonly gdbs = new Set<GdbHandle>();
  private readonly mutex = pLimit(1);
  private filters = new Set<string>();
  private lastId = 0;

  /** `changed` is called when the state that the client shows for a breakpoint is out of date. */
  constructor(private readonly changed: (breakpoint: Breakpoint) => void) {
    void this.setFilters(EXCEPTION_FILTERS.map(({ filter }) => filter));
  }

  get hasFunctions(): boolean {
    return this.all.some(({ request }) => request.place.kind === 'function');
  }

  /** The breakpoint on the first of the possible entry functions that this program has. */
  get entry(): Breakpoint | undefined {
    return this.all.find((one) => one.request.place.kind === 'entry' && one.describe().verified);
  }

  nextId(): number {
    return ++this.lastId;
  }

  /** Of several launches, the largest counts. */
  noteJobSize(size: number): void {
    if (size <= this.jobSize) return;
    const before = this.all.map((breakpoint) => [breakpoint, breakpoint.describe()] as const);
    this.jobSize = size;
    for (const [breakpoint, was] of before) this.tellIfChanged(breakpoint, was);
  }

  breaksOn(filter: string): boolean {
    return this.filters.has(filter);
  }

  /** An unchanged breakpoint keeps its id and its hit counts. */
  replace(group: string, requests: readonly BreakRequest[]): Promise<readonly Breakpoint[]> {
    return this.mutex(async () => {
      const old = new Set(this.groups.get(group));
      const added: Breakpoint[] = [];
      const wanted = requests.map((request) => {
        const same = [...old].find((breakpoint) => isDeepStrictEqual(breakpoint.request, request));
        if (same && old.delete(same)) return same;
        const made = new Breakpoint(this.nextId(), request, () => this.jobSize);
        added.push(made);
        return made;
      });
      this.groups.set(group, wanted);
      const ranks = added.some(({ request }) => request.place.kind === 'function')
        ? [...this.gdbs].flatMap((gdb) => gdb.ranks)
        : [];
      await Promise.all(ranks.map(({ libraries }) => libraries.readAll()));
      await Promise.all([
        ...added.flatMap((breakpoint) => [...this.gdbs].map((gdb) => breakpoint.install(gdb))),
        ...[...old].map((breakpoint) => breakpoint.remove()),
      ]);
      return wanted;
    });
  }

  async setFilters(filters: readonly string[]): Promise<void> {
    this.filters = new Set(filters);
    await this.replace(
      'findings',
      EXCEPTION_FILTERS.flatMap(({ filter, hook }) =>
        hook && this.breaksOn(filter) ? [{ place: { kind: 'finding', name: hook, filter } }] : [],
      ),
    );
  }

  /** Call it before a gdb's ranks run. */
  installIn(gdb: GdbHandle): Promise<void> {
    return this.mutex(async () => {
      this.gdbs.add(gdb);
      await Promise.all(
        this.all.map((breakpoint) => this.watching(breakpoint, () => breakpoint.install(gdb))),
      );
    });
  }

  forget(gdb: GdbHandle): void {
    this.gdbs.delete(gdb);
  }

  /**
   * Looks breakpoints up by gdb's numbers. It waits for pending changes, since gdb may stop at a breakpoint
   * before its number is known here.
   */
  numbered(gdb: GdbHandle, numbers: readonly string[]): Promise<Breakpoint[]> {
    return this.mutex(() => this.all.filter((one) => numbers.some((number) => one.isNumbered(gdb, number))));
  }

  update(gdb: GdbHandle, fields: MiTuple): void {
    const breakpoint = this.all.find((one) => one.isNumbered(gdb, text(fields, 'number')));
    if (breakpoint) void this.watching(breakpoint, () => breakpoint.update(gdb, fields));
  }

  private get all(): Breakpoint[] {
    return [...this.groups.values()].flat();
  }

  private async watching(breakpoint: Breakpoint, change: () => Promise<void> | void): Promise<void> {
    const before = breakpoint.describe();
    await change();
    this.tellIfChanged(breakpoint, before);
  }

  private tellIfChanged(breakpoint: Breakpoint, before: DebugProtocol.Breakpoint): void {
    const isClients = ['line', 'function'].includes(breakpoint.request.place.kind);
    if (isClients && !isDeepStrictEqual(before, breakpoint.describe())) this.changed(breakpoint);
  }
}
