import type { Shell } from '../shell/shell';

export const registerBuffers: (shell: Shell) => void = () => undefined;
