import type { DebugProtocol } from '@vscode/debugprotocol';
import { groupBy } from '../../../../core/collections';
import { titleOfRanks } from '../../../../core/rank-set';
import type { Scope } from '../../inspection/requests';
import { StopRule } from '../stop-rule';

/** What a `dataId` stands for. Each rank evaluates the expression once, and that memory is watched. */
export interface DataTarget {
  readonly expression: string;
  readonly scope: Scope;
  /** The expression names a local variable, and means nothing outside its function. */
  readonly isLocal: boolean;
  readonly isFortran: boolean;
  /** The focus when it was chosen; null for all. A condition's ranks take their place. */
  readonly ranks: readonly number[] | null;
}

export interface DataRequest {
  readonly target: DataTarget;
  readonly access: DebugProtocol.DataBreakpointAccessType;
  readonly condition?: string;
  readonly hitCondition?: string;
}

/** One data breakpoint of the session, and how it stands on each rank. */
export class DataBreakpoint {
  readonly rule: StopRule;
  /** By rank: null where it is set, and else why it is not. */
  readonly states = new Map<number, string | null>();

  constructor(
    readonly id: number,
    readonly request: DataRequest,
    jobSize: () => number,
  ) {
    this.rule = new StopRule(request, request.target.isFortran, jobSize);
  }

  appliesTo(rank: number): boolean {
    const ranks = this.rule.ranks ?? this.request.target.ranks;
    return this.rule.problem === undefined && (ranks?.includes(rank) ?? true);
  }

  describe(): DebugProtocol.Breakpoint {
    const unset = [...this.states].filter(([, why]) => why !== null);
    const reasons = [...groupBy(unset, ([, why]) => why)].map(
      ([why, alike]) => `${titleOfRanks(alike.map(([rank]) => rank))}: ${why}`,
    );
    const message = this.rule.problem ?? reasons.join(' ');
    return { id: this.id, verified: unset.length < this.states.size, message: message || undefined };
  }
}
