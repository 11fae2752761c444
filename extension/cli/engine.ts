import { setFlagsFromString } from 'node:v8';

/**
 * By V8's version, since it complains of an option that it lacks: what makes a function run eight times as long before
 * it is optimised.
 */
const OPTIMISE_LATER = new Map([
  ['11.3', '--interrupt-budget=1000000'],
  ['12.4', '--invocation-count-for-turbofan=24000'],
  ['13.6', '--invocation-count-for-turbofan=24000'],
]);
/** Otherwise V8 collects the whole heap, twice, once the command has been quiet for 8 s. */
const NO_IDLE_COLLECTIONS = '--no-incremental-marking';

/**
 * V8's own threads would take a third of the command's processor time, which on a full node comes out of the job's.
 * Call it once the job has started: Node's modules load more slowly after an option has changed.
 */
export function quietenEngine(): void {
  const optimiseLater = OPTIMISE_LATER.get(process.versions.v8.split('.', 2).join('.'));
  if (optimiseLater) setFlagsFromString(`${optimiseLater} ${NO_IDLE_COLLECTIONS}`);
}
