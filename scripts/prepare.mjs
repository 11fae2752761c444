// npm runs this before it packs the checkout or installs it from git, and also after "npm ci", which
// should only fetch dependencies.
import { build } from './lib/build.mjs';
import { main } from './lib/shell.mjs';

if (process.env.npm_command !== 'ci') await main(() => build());
