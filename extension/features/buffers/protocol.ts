import type { Selection } from '../../core/panels/envelope';
import type { NumberFormat } from '../../layout/format';
import type { GridChoice } from './grid';
import type {
  AcrossRanks,
  BufferChoice,
  CaptureRef,
  FieldStatistics,
  HeatMap,
  ObjectRow,
  Page,
  RowRequest,
  RowsRef,
  ShownLayout,
  ShownNaN,
  ShownSite,
  SideBySide,
  TableRef,
} from './shown';
import type { Envelope, Histogram } from './summary';
import type { ViewAs } from './view-as';

export interface BufferSelection extends Selection, Pick<BufferChoice, 'direction' | 'at'> {
  readonly findsNaN?: true;
}

export interface FieldRef {
  readonly ref: TableRef;
  /** A column's path. */
  readonly path: string;
}

export interface BufferApi {
  /** Null while no call has moved any data. */
  site(params: BufferChoice): ShownSite | null;
  page(params: RowRequest): Page;
  /** A row's position after filtering and sorting; -1 if it is not listed. */
  position(params: RowsRef & { row: number }): number;
  statistics(params: TableRef): FieldStatistics[];
  layouts(params: TableRef): { layouts: ShownLayout[]; note: string };
  firstNaN(): ShownNaN;
  /** The rows in view. `toggled` has the ids of those that the user has expanded, or for the root collapsed. */
  object(params: { ref: TableRef; toggled: readonly string[] }): ObjectRow[];

  ranks(params: FieldRef): AcrossRanks;
  sideBySide(params: FieldRef & { format: NumberFormat; first: number; count: number }): SideBySide;
  /** Line plot data for the rows from `first` up to `end`. */
  line(params: FieldRef & { first: number; end: number }): { first: number; envelope: Envelope };
  histogram(params: FieldRef & { bins: number }): Histogram & { notFinite: number };
  heatMap(params: FieldRef & { choice: GridChoice; stitched: boolean }): HeatMap;

  programTypes(params: CaptureRef): { types: { name: string; size: number }[]; problems: readonly string[] };
  /** The names of the types that a text declares, the likeliest first. */
  declaredTypes(params: { text: string; dialect: 'c' | 'opencl' }): string[];
  /** Refuses a choice that cannot be used. Null goes back to what the program declares. */
  viewAs(params: { ref: TableRef; choice: ViewAs | null }): null;

  watch(params: { siteKey: string; watched: boolean }): null;
  /** Asks for a new snapshot. Allowed only where `ShownSite.device` is set. */
  snapshot(params: { siteKey: string; process: number }): null;
  addWatchReducer(params: FieldRef): null;
  copy(params: RowRequest): null;
  export(params: RowsRef): null;
  /** Writes one field. Allowed only where `ShownBuffer.editable` is set. */
  put(params: FieldRef & { row: number; text: string }): null;
}
