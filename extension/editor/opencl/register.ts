import type { Shell } from '../shell/shell';

export const registerOpenCl: (shell: Shell) => void = () => undefined;
