import assert from 'node:assert/strict';
import { findMarked, markOf } from '../../../extension/core/site-mark';

const siteAt = (line, caller = 'solve') => ({
  key: `MPI_Send ${line}`,
  call: 'MPI_Send',
  stack: [{ location: { file: 'a.c', line }, caller, library: false }],
});
const runWith = (...sites) => ({ processes: [{ sites: sites.map((site) => ({ site })) }] });

describe('a call site in another run', () => {
  const mark = JSON.parse(JSON.stringify(markOf(runWith(siteAt(20), siteAt(9)), siteAt(20))));

  it('is found on its line, or by its place in its function after an edit', () => {
    assert.equal(findMarked(runWith(siteAt(20)), mark).key, 'MPI_Send 20');
    assert.equal(findMarked(runWith(siteAt(23), siteAt(12), siteAt(30, 'other')), mark).key, 'MPI_Send 23');
  });

  it('is not taken for another of its function', () => {
    assert.equal(findMarked(runWith(siteAt(9)), mark), undefined);
    assert.equal(findMarked(runWith(siteAt(9), siteAt(12), siteAt(23)), mark), undefined);
  });
});
