import type { Selection } from '../../core/panels/envelope';
import type { RankComparison } from './inspection/compare';
import type { Question } from './inspection/requests';

export interface CompareSelection extends Selection {
  readonly question?: Question;
}

export interface CompareApi {
  /** Returns a string with the reason if the expression cannot be evaluated on any rank. */
  compare(question: Question): RankComparison | 'not-debugged' | 'none-stopped';
  focus(ranks: readonly number[]): void;
  inspect(question: Question): void;
}
