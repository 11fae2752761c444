export type { BufferData } from './buffer-data';
export { CaptureCache } from './capture-cache';
export { columnsOf, requireField, take } from './columns';
export { csvOf } from './export/csv';
export { npyOf } from './export/npy';
export {
  callNumbered,
  callsAt,
  counterpartOf,
  latestIn,
  placeAt,
  placeOf,
  type Series,
  seriesOf,
} from './history';
export { LruCache } from './lru-cache';
export { describePlace, findFirstNaN } from './nan/answer';
export { nanSearchOf, type NonFinite } from './nan/search';
export { openCapture } from './open-capture';
export { repr } from './pickle/repr';
export type { BufferApi, BufferSelection } from './protocol';
export { showColumn } from './show';
export type { RowOrder, RowsRef, ShownBuffer, ShownSite, TableRef } from './shown';
export { rankLabel, siteUses } from './sites';
export { MAX_COLUMNS, type Part, partsOf, shownColumns, type Table, tableOf } from './table';
export { countsOf, describeView } from './view';
export type { ViewAs } from './view-as';
