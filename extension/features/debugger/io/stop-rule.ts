import { parseBreakCondition, requireRanks } from '../../../core/debugging';
import { errorMessageOf, messageOf } from '../../../core/user-error';
import { assigns, refusalToAssign } from './assignments';
import { parseHitCondition } from './hit-condition';

/** The expressions in a log message such as `i is {i}`. */
export const LOGGED_EXPRESSION = /\{([^{}]+)\}/g;

export interface StopOptions {
  readonly condition?: string;
  readonly hitCondition?: string;
  readonly logMessage?: string;
}

/** On which ranks, and when, a breakpoint of any kind takes effect. */
export class StopRule {
  /** Null for all. */
  readonly ranks: readonly number[] | null = null;
  /** Empty for none. */
  readonly expression: string = '';
  readonly malformed: string | undefined;
  private readonly hits = new Map<number, number>();
  private readonly counts: ((hits: number) => boolean) | undefined;

  /** `isFortran` is undefined if the language is not known. `jobSize` is 0 until a rank has started. */
  constructor(
    { condition, hitCondition, logMessage = '' }: StopOptions,
    isFortran: boolean | undefined,
    private readonly jobSize: () => number,
  ) {
    try {
      ({ ranks: this.ranks, expression: this.expression } = parseBreakCondition(condition));
      this.counts = hitCondition?.trim() ? parseHitCondition(hitCondition) : undefined;
      const logged = [...logMessage.matchAll(LOGGED_EXPRESSION)].map(([, expression = '']) => expression);
      const assigning = [this.expression, ...logged].find((one) =>
        assigns(one, isFortran ?? one.includes('/=')),
      );
      if (assigning) throw refusalToAssign(assigning);
    } catch (error) {
      this.malformed = messageOf(error);
    }
  }

  /** Why the breakpoint is refused. */
  get problem(): string | undefined {
    return this.malformed ?? errorMessageOf(() => requireRanks(this.ranks ?? [], this.jobSize()));
  }

  /** Counts a hit, and returns whether it takes effect. */
  hit(rank: number): boolean {
    if (this.problem !== undefined) return false;
    const hits = (this.hits.get(rank) ?? 0) + 1;
    this.hits.set(rank, hits);
    return this.counts?.(hits) ?? true;
  }
}
