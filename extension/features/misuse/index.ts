export { MISUSE_CHECKS } from './checks';
export { alsoOn, FindingCollector, type Occurrence } from './finding-collector';
export { newRecords } from './new-records';
export { PROBLEMS } from './problems';
export { compareSignatures, describeAmount } from './signatures';
