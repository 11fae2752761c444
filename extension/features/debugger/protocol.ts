import type { Selection } from '../../core/panels/envelope';
import type { RankComparison } from './inspection/compare';
import type { Question } from './inspection/requests';

export interface CompareSelection extends Selection {
  readonly question?: Question;
}

export interface CompareApi {
  /** A string says why no rank can be asked. */
  compare(question: Question): RankComparison | 'not-debugged' | 'none-stopped';
  focus(ranks: readonly number[]): void;
  inspect(question: Question): void;
}
