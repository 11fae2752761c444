import type { Shell } from '../shell/shell';

export const registerReductions: (shell: Shell) => void = () => undefined;
