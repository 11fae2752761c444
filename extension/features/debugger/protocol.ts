import type { Selection } from '../../core/panels/envelope';
import type { RankComparison } from './inspection/compare';
import type { ArrayQuestion } from './inspection/requests';

export interface CompareSelection extends Selection {
  readonly question?: ArrayQuestion;
}

export interface CompareApi {
  compare(question: ArrayQuestion): RankComparison | 'not-debugged' | 'none-stopped';
  focus(ranks: readonly number[]): void;
  inspect(question: ArrayQuestion): void;
}
