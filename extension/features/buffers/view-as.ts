import type { CallSite } from '../../core/call-site';

/**
 * The type that the user chose for a buffer. It holds a name or text, not a layout, so it survives a rebuild.
 */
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

/** A key for a call site that is stable across runs, and across rebuilds that do not move its line. */
export function stableKeyOf({ call, location, key }: CallSite): string {
  return location ? `${call} ${location.file}:${location.line}` : key;
}
