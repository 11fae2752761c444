import { availableParallelism } from 'node:os';
import { main, run } from './lib/shell.mjs';

await main(() => {
  run(['cmake', '-S', 'native', '-B', 'build/native', '-G', 'Ninja', '--log-level=WARNING']);
  run(['cmake', '--build', 'build/native', '--parallel', `${availableParallelism()}`]);
});
