import type { Architecture } from '../core/architecture';
import { memoized } from '../core/collections';
import type { Layout } from '../core/layout';

/**
 * Turns a layout of C's types on x86-64 into that of the same types on another processor. Nothing moves: on Arm a
 * `long double` is a binary128 in the same 16 bytes, and a plain `char` is unsigned.
 */
export function forArchitecture(layout: Layout, architecture: Architecture | undefined): Layout {
  return architecture === 'aarch64' ? forArm(layout) : layout;
}

const forArm: (layout: Layout) => Layout = memoized((layout: Layout): Layout => {
  if (layout.kind === 'array') return { ...layout, element: forArm(layout.element) };
  if (layout.kind === 'struct')
    return { ...layout, fields: layout.fields.map((field) => ({ ...field, layout: forArm(field.layout) })) };
  if (layout.encoding === 'x87' && layout.size === 16) return { ...layout, encoding: 'float' };
  return layout.encoding === 'char' ? { ...layout, unsigned: true } : layout;
});
