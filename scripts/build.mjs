// Builds everything: build.mjs [TASK], where TASK is one of lib/requirements.mjs.
import { build } from './lib/build.mjs';
import { main } from './lib/shell.mjs';

await main(() => build(process.argv[2]));
