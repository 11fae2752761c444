import assert from 'node:assert/strict';
import { json } from './cli';
import { locationOf } from './programs';

/** The reduction findings of a recording, as `rankscope report` gives them. */
export function reductionFindings(directory) {
  return json('report', directory).findings.filter(({ kind }) => kind.startsWith('reduction-'));
}

/** Those of `items` whose location is the marked line of a test program. */
export function atLine(items, source, marker = 'HERE') {
  const { line } = locationOf(source, marker);
  return items.filter((item) => (item.location ?? item.locations[0]).line === line);
}

export function only(items) {
  assert.equal(items.length, 1, JSON.stringify(items, null, 1));
  return items[0];
}
