import type { ShownBuffer, BufferApi } from '../../buffers';
import type { KernelParameter } from './kernels';
import type { KernelRun } from './run';
import type { Setup } from './setup';

export interface ShownParameter extends Omit<KernelParameter, 'layout'> {
  /** The first scalars of its type, in order; null if it cannot be passed. */
  readonly fields: readonly string[] | null;
}

export interface ShownOutput {
  readonly name: string;
  readonly changed: boolean;
  readonly buffer: ShownBuffer;
}

export interface ShownRun extends Omit<KernelRun, 'launched'> {
  readonly launched: { readonly device: string; readonly seconds: number } | null;
  readonly outputs: readonly ShownOutput[];
  /** The `version` of what was run. */
  readonly version: string;
}

export interface KernelApi extends Pick<BufferApi, 'page' | 'position' | 'copy' | 'export'> {
  /** The set-up as saved in the workspace. */
  setup(): Setup;
  parameters(params: { options: string }): ShownParameter[];
  /** It changes with the kernel's source, its headers, and the files that fill its buffers. */
  version(params: Setup): string;
  devices(): string[];
  /** Saves the set-up first. */
  run(params: Setup): ShownRun;
  /** A path relative to the kernel's folder; null if the user cancels. */
  chooseFile(): string | null;
  openSetupFile(): null;
}
