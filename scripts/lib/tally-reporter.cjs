const { writeFileSync } = require('node:fs');
const { reporters } = require('mocha');

/** Mocha's usual output, and every outcome in the file given by `--reporter-option outcomes=FILE`. */
module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    const outcomes = [];
    const keep = (state) => (test, error) =>
      outcomes.push({ state, title: test.fullTitle(), message: error?.message });
    runner.on('pass', keep('passed')).on('fail', keep('failed')).on('pending', keep('skipped'));
    runner.once('end', () => writeFileSync(options.reporterOption.outcomes, JSON.stringify(outcomes)));
  }
};
