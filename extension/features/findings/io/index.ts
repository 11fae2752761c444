export { toSarif } from './sarif';
export { suppress } from './suppressions-file';
