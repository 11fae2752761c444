import { execFileSync } from 'node:child_process';
import path from 'node:path';

const root = path.join(import.meta.dirname, '..');
const cmake = (...args) => execFileSync('cmake', args, { cwd: root, stdio: 'inherit' });

cmake('-S', 'native', '-B', 'build/native', '-G', 'Ninja', '--log-level=WARNING');
cmake('--build', 'build/native');
