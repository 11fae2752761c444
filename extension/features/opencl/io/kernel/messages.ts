import type { Launched } from '../../kernel/run';
import type { Setup } from '../../kernel/setup';

export interface KernelRequest {
  readonly file: string;
  /** The file's text, which need not be saved. */
  readonly source: string;
  readonly kernel: string;
  readonly setup: Setup;
  /** An empty folder for the buffers' files. The caller removes it. */
  readonly folder: string;
}

export type Stage = 'building' | 'filling' | 'running';

/** A message from the child process. The last one is `launched` or `failure`. */
export type ChildMessage =
  | { readonly stage: Stage }
  | { readonly buildLog: string }
  | { readonly launched: Launched }
  | { readonly failure: string };
