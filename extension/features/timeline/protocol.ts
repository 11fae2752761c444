import type { Selection } from '../../core/panels/envelope';
import type { SourceLocation } from '../../core/source';
import type {
  Matrix,
  MatrixRequest,
  Picture,
  PictureRequest,
  ShownSpan,
  SpanDetails,
  SpanRequest,
  Waiting,
} from './views';

export type TimelineTab = 'timeline' | 'matrix' | 'waiting';

export interface TimelineSelection extends Selection {
  readonly tab?: TimelineTab;
}

export interface TimelineApi {
  picture(params: PictureRequest): Picture;
  /** `span` and `details` return null where there is no call. */
  span(params: SpanRequest): ShownSpan | null;
  details(params: SpanRequest): SpanDetails | null;
  /** Null if no process called MPI. */
  matrix(params: MatrixRequest): Matrix | null;
  /** The first `limit` of `total` sites, each with the first few ranks that it waited for. */
  waiting(params: { readonly limit: number }): Waiting & { readonly total: number };
  /** Opens the source, and keeps the keyboard focus in the panel. */
  revealSource(params: SourceLocation): null;
  export(): null;
}
