import type { CallSite } from '../../core/call-site';
import { distinctLocations } from '../../core/source';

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

/** A key for a call site that is stable across runs, and across rebuilds that do not move its lines. */
export function stableKeyOf({ call, location, key, stack }: CallSite): string {
  if (!location) return key;
  // Two callers of one wrapper may pass it different structs.
  const lines = distinctLocations([
    location,
    ...stack.map((frame) => (frame.library ? null : frame.location)),
  ]);
  return [call, ...lines.map(({ file, line }) => `${file}:${line}`)].join(' ');
}
