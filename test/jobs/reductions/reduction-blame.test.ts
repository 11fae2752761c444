import assert from 'node:assert/strict';
import { json, record } from '../../support/cli';
import { BOTH_MPIS, compile, locationOf } from '../../support/programs';

const SOURCE = 'calls/touched_reductions.c';
const at = (kind, mark) => `${kind} ${locationOf(SOURCE, `[${mark}]`).line}`;

for (const mpi of BOTH_MPIS) {
  describe(`a pending reduction on ${mpi.name}`, () => {
    const findingsOf = (...args) => {
      const { findings } = json('report', record(mpi.launch(2, compile(SOURCE, mpi), ...args)).directory);
      const blaming = findings.filter(({ message }) => /library is at fault/.test(message));
      assert.deepEqual(
        blaming.map(({ kind }) => kind),
        ['reduction-wrong-result'],
      );
      return findings.map(({ kind, locations }) => `${kind} ${locations[0].line}`).sort();
    };

    it('is not blamed on the library if the program wrote to either buffer', () => {
      const expected = [
        ...['send', 'receive', 'in place', 'persistent'].map((mark) => at('buffer-modified', mark)),
        at('reduction-ranks-disagree', 'persistent'),
        at('reduction-wrong-result', 'library'),
      ];
      assert.deepEqual(findingsOf(), expected.sort());
    });

    it("shows only the library's known fault if the program leaves them alone", () => {
      assert.deepEqual(findingsOf('right'), [at('reduction-wrong-result', 'library')]);
    });
  });
}
