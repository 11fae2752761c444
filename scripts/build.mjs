// Sets up and builds everything: build.mjs [TASK], where TASK names further needs as for setup.mjs.
import { build } from './lib/build.mjs';
import { main } from './lib/shell.mjs';

await main(() => build(process.argv[2]));
