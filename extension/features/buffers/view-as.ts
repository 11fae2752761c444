import type { CallSite } from '../../core/job';

/** The user's word on what a buffer holds. It names a type rather than holding one, so it outlives a rebuild. */
export type ViewAs =
  /** Just what the MPI datatype says. */
  | { readonly kind: 'datatype' }
  | { readonly kind: 'program'; readonly name: string }
  | {
      readonly kind: 'text';
      /** Declarations, or a NumPy dtype. */
      readonly text: string;
      readonly dialect: 'c' | 'opencl';
      /** Which of the declared types; the likeliest if empty. */
      readonly name: string;
    };

/** The same for a call site in another run, and after a rebuild that leaves its line in place. */
export function lastingKeyOf({ call, location, key }: CallSite): string {
  return location ? `${call} ${location.file}:${location.line}` : key;
}
