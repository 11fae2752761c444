import assert from 'node:assert/strict';
import { ESLint, Linter } from 'eslint';

describe('the lint rule on the names of calls', () => {
  let complaints;
  before(async () => {
    const { rules } = await new ESLint().calculateConfigForFile('extension/features/hangs/waits.ts');
    const only = { rules: { 'no-restricted-syntax': rules['no-restricted-syntax'] } };
    complaints = (code) => new Linter().verify(code, only).map(({ ruleId }) => ruleId);
  });

  it('rejects each way of guessing', () => {
    for (const code of [
      'PATTERN.test(site.call)',
      'call.endsWith("_init")',
      'name.startsWith("MPI_")',
      'name === "MPI_Wait"',
      '["MPI_Wait", other]',
      'switch (name) { case "clFinish": }',
      '/^MPI_I[a-z]/',
      '/^MPIX?_(Wait|Test)/',
      '/^clEnqueue/',
    ])
      assert.deepEqual(complaints(code), ['no-restricted-syntax'], code);
  });

  it('lets messages and the names of operators be', () => {
    for (const code of ['say("Call MPI_Finalize.")', 'name === "MPI_SUM"', '/^MPI_(MIN|MAX)/.test(operator)'])
      assert.deepEqual(complaints(code), [], code);
  });
});
