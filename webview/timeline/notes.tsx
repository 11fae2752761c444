import type { VNode } from 'preact';
import { Notice } from '../shared/states';

/** Notes on what a view lacks. They are always visible, since the picture alone would look complete. */
export function Notes({
  notes,
  severity,
}: {
  notes: readonly string[];
  severity: 'info' | 'warning';
}): VNode | null {
  if (notes.length === 0) return null;
  return (
    <div class="notes">
      <Notice severity={severity}>
        {notes.map((note) => (
          <div>{note}</div>
        ))}
      </Notice>
    </div>
  );
}
