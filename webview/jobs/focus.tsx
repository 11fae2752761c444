import type { VNode } from 'preact';
import { nameFocus } from '../../extension/core/debug-wording';
import type { Focus } from '../../extension/core/debugging';
import { Link } from '../shared/parts';
import { Icon } from '../shared/toolkit';
import { request } from './api';

/** The debugger's focus set, under the grid in which it is chosen. */
export function FocusBar({ focus }: { focus: Focus }): VNode {
  return (
    <div class="section-head focus-bar" role="group" aria-label="Focus">
      <span role="status">
        <Icon name="target" /> Focus: {nameFocus(focus)}
      </span>
      {focus.kind !== 'all' && <Link onClick={() => void request('focus', { kind: 'all' })}>All ranks</Link>}
      <Link onClick={() => void request('focus', null)}>Choose…</Link>
      <span class="muted">Ctrl+click adds or removes a rank; Shift+click takes a range.</span>
    </div>
  );
}

/** Adds a rank to the focus set or removes it. Removing the last rank focuses on all ranks again. */
export function toggleInFocus(focus: Focus, rank: number): Focus {
  const before = focus.kind === 'set' ? focus.ranks : [];
  const ranks = before.includes(rank) ? before.filter((other) => other !== rank) : [...before, rank];
  return ranks.length > 0 ? { kind: 'set', ranks: ranks.sort((a, b) => a - b) } : { kind: 'all' };
}

export function focusBetween(one: number, other: number): Focus {
  const first = Math.min(one, other);
  return { kind: 'set', ranks: Array.from({ length: Math.abs(one - other) + 1 }, (_, step) => first + step) };
}
