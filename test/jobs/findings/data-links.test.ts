import assert from 'node:assert/strict';
import { CHECKS } from '../../../extension/app/checks';
import { createAnalyser } from '../../../extension/core/checks/analyser';
import { CaptureCache } from '../../../extension/features/buffers';
import { showSite } from '../../../extension/features/buffers/show';
import { dataLinkOf } from '../../../extension/features/findings/data-link';
import { reductionHandlers } from '../../../extension/features/reductions/editor/reduction-handlers';
import { OPEN_MPI } from '../../support/programs';
import { recordProgram } from '../../support/recordings';

describe("the link from a finding to its call's data", () => {
  let recording, findings;
  const selectionOf = (kind) =>
    dataLinkOf(
      findings.find((finding) => finding.kind === kind),
      recording.snapshot.processes,
    ).selection;
  const reductionOf = async (kind) => {
    const { siteKey, process, call } = selectionOf(kind);
    const request = {
      siteKey,
      process,
      call: { number: call.number, side: 'before' },
      cell: call.cell,
      firstRow: 0,
    };
    const { callNumber, cell, steps } = await reductionHandlers(recording).reduction(request);
    return [callNumber, cell, steps.map(({ input }) => input)];
  };

  before(async () => {
    ({ recording } = await recordProgram(OPEN_MPI, 2, 'reductions/one_bad_call.c'));
    ({ findings } = await createAnalyser(recording, CHECKS)());
  });

  it('leads to the call and the element of a reduction, however late', async () => {
    assert.deepEqual(await reductionOf('reduction-overflow'), [2, 2, ['2147483647', '2147483647']]);
    assert.deepEqual(await reductionOf('reduction-nan'), [901, 9, ['0', 'NaN']]);
  });

  it('leads to the collective on which the ranks disagree', async () => {
    const { siteKey, process, call } = selectionOf('collective-mismatch');
    const { buffer } = await showSite(
      new CaptureCache(recording),
      { siteKey, process, at: { call } },
      () => null,
    );
    assert.equal(buffer.callNumber, 3);
  });
});
