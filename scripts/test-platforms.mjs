// Sets up, builds and tests the platforms that take too long to install for "npm test": vendors' runtimes and Arm.
import { main, script } from './lib/shell.mjs';
import { Tally } from './lib/tally.mjs';

await main(async () => {
  const tally = new Tally();
  if (await tally.check('Set-up and build', script('build', 'platforms'))) {
    const forArm = script('package', '--target', 'linux-arm64', '--out', 'build/rankscope-linux-arm64.vsix');
    await tally.check('Package for Arm', forArm);
    await tally.suite('Tests: platforms', ['test/platforms/**/*.test.ts']);
  }
  tally.finish();
});
