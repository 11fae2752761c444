import { assertCTypes, storedRecording } from '../../support/c-types';

describe('a recording from a processor of either kind', () => {
  for (const architecture of ['aarch64', 'x86_64']) {
    it(`has the long doubles and chars of ${architecture}, and exact reductions of them`, () => {
      assertCTypes(storedRecording(architecture), architecture);
    });
  }
});
