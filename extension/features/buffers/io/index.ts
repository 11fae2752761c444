export { writeExport } from './export-file';
export { columnValues } from './scans';
export { TableReader } from './table-reader';
