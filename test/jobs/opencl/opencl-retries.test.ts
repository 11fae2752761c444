import assert from 'node:assert/strict';
import { json, record } from '../../support/cli';
import { compileOpenCl } from '../../support/opencl';
import { locationOf } from '../../support/programs';

function expectSeverities(mode, exitCode, expected) {
  const { findings } = json('report', record([compileOpenCl('retries.c'), mode], { exitCode }).directory);
  const errors = findings.filter(({ kind }) => kind === 'opencl-error');
  assert.deepEqual(
    new Set(errors.map(({ locations, severity }) => `${locations[0].line} ${severity}`)),
    new Set(
      Object.entries(expected).flatMap(([marker, severities]) =>
        [severities]
          .flat()
          .map((severity) => `${locationOf('opencl/retries.c', `// ${marker}`).line} ${severity}`),
      ),
    ),
  );
}

describe('a failed OpenCL call', () => {
  it('is a note if the program tries again with success, and an error if it goes on regardless', () => {
    expectSeverities('go-on', 0, {
      RETRIED_SMALLER: 'info',
      RETRIED_ELSEWHERE: 'info',
      RETRIED_GROUPS: 'info',
      UNSET: 'error',
      COARSE: 'error',
      RETRIED_LATER: 'info',
      // One caller of the helper tries again, and the other does not.
      ONCE_RETRIED: ['info', 'error'],
      OUTSIDE: 'error',
      FORGOTTEN: 'error',
    });
  });

  it('is an error if the program gives up, though it made another buffer first', () => {
    expectSeverities('give-up', 1, { FATAL: 'error' });
  });
});
