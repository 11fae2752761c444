import assert from 'node:assert/strict';
import { parseLaunchConfiguration } from '../../../extension/launch/launch-configuration';

describe('a launch configuration', () => {
  it('takes numbers for strings, and the string that a variable gives for the rank count', () => {
    const typed = {
      type: 'rankscope',
      program: './a b',
      args: [100, 'x'],
      ranks: ' 4',
      env: { N: 2, OLD: null },
    };
    assert.deepEqual(parseLaunchConfiguration(typed), {
      program: './a b',
      args: ['100', 'x'],
      ranks: 4,
      env: { N: '2', OLD: null },
    });
  });

  it('takes a command as a line or as words', () => {
    for (const command of ['mpirun -n 2 ./a', ['mpirun', './a']]) {
      assert.deepEqual(parseLaunchConfiguration({ command }), { command });
    }
  });

  for (const [attributes, message] of [
    [{}, /names nothing to run/],
    [{ program: ' ' }, /"program" is " "\. Give a path/],
    [{ program: 'a', ranks: 0 }, /"ranks" is 0\. Give a whole number/],
    [{ program: 'a', ranks: 2.5 }, /"ranks" is 2.5/],
    [{ program: 'a', ranks: 1e9 }, /"ranks" is 1000000000/],
    [{ program: 'a', args: '-v in.txt' }, /"args" is "-v in.txt"\. Give a list/],
    [{ program: 'a', args: [{}] }, /"args" is \[\{\}\]/],
    [{ program: 'a', env: ['N=1'] }, /"env" is \["N=1"\]\. Give an object/],
    [{ program: 'a', env: { 'N=1': '' } }, /"env" is/],
    [{ program: 'a', capture: 'all' }, /"capture" is "all"\. Give "sampled" or "full"/],
    [{ command: [] }, /"command" is \[\]/],
    [{ command: './a', ranks: 4 }, /both "command" and "ranks"/],
  ]) {
    it(`refuses ${JSON.stringify(attributes)}`, () => {
      assert.throws(() => parseLaunchConfiguration(attributes), { name: 'UserError', message });
    });
  }
});
