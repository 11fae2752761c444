export { type DataLink, dataLinkOf } from './data-link';
