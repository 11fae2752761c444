// Checks what a task needs, without building: setup.mjs build|package|example|lint|bench|test
import { setUp } from './lib/setup.mjs';
import { main } from './lib/shell.mjs';

await main(() => setUp(process.argv[2]));
