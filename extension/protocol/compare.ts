import type { RankComparison } from '../model/inspection/compare';
import type { Question } from '../model/inspection/requests';
import type { Selection } from './envelope';

export interface CompareSelection extends Selection {
  readonly question?: Question;
}

export interface CompareApi {
  /** A string says why no rank can be asked. */
  compare(question: Question): RankComparison | 'not-debugged' | 'none-stopped';
  focus(ranks: readonly number[]): void;
  inspect(question: Question): void;
}
