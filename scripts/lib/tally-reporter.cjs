const { writeFileSync } = require('node:fs');
const { reporters } = require('mocha');

/** Mocha's usual output, and its counts in the file given by `--reporter-option tally=FILE`. */
module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    runner.on('retry', (test, error) => console.log(`Trying again: ${test.fullTitle()}\n${error.message}`));
    runner.once('end', () => writeFileSync(options.reporterOption.tally, JSON.stringify(runner.stats)));
  }
};
