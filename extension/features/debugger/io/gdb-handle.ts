import type { Conditions } from './conditions';
import type { Libraries } from './libraries';
import type { Machine } from './machine';
import type { MiClient } from './mi/client';
import type { Python } from './python/python';

/** The part of a running gdb that its ranks, frames and breakpoints use. */
export interface GdbHandle {
  readonly mi: MiClient;
  readonly machine: Machine;
  readonly python: Python;
  readonly conditions: Conditions;
  readonly ranks: readonly { readonly libraries: Libraries }[];
}
