import type { ComponentChildren, VNode } from 'preact';
import { splitAtLines } from '../../extension/core/linked-text';
import type { SourceLocation } from '../../extension/core/source';
import { formatLocation } from '../../extension/core/wording';
import { post } from './connection';
import { Icon } from './toolkit';

export function Toolbar({ label, children }: { label: string; children: ComponentChildren }): VNode {
  return (
    <div class="toolbar" role="group" aria-label={label}>
      {children}
    </div>
  );
}

export function Link(props: { onClick: () => void; title?: string; children: ComponentChildren }): VNode {
  return <button type="button" class="link" {...props} />;
}

/** `solver.c:9`, which opens the line; `fallback` where there is no debug information. */
export function SourceLink({
  location,
  fallback,
}: {
  location: SourceLocation | null;
  fallback?: string;
}): VNode {
  if (!location) {
    return (
      <span class="muted" title="No debug information. Build with -g to see source lines.">
        {fallback ?? 'unknown line'}
      </span>
    );
  }
  return (
    <Link title={`${location.file}:${location.line}`} onClick={() => post({ type: 'openSource', location })}>
      {formatLocation(location)}
    </Link>
  );
}

/** A text in which each line of the `known` lines' files is a link. */
export function LinkedText({
  text,
  known,
}: {
  text: string;
  known: readonly (SourceLocation | null | undefined)[];
}): VNode {
  return (
    <>
      {splitAtLines(text, known).map((part) =>
        typeof part === 'string' ? part : <InlineLink location={part} />,
      )}
    </>
  );
}

/** Unlike a button, it wraps and is selected with the words around it. */
function InlineLink({ location }: { location: SourceLocation }): VNode {
  const open = (): void => post({ type: 'openSource', location });
  return (
    <span
      class="link"
      role="link"
      tabIndex={0}
      title={`${location.file}:${location.line}`}
      onClick={open}
      onKeyDown={({ key }) => key === 'Enter' && open()}
    >
      {formatLocation(location)}
    </span>
  );
}

interface SortHeaderProps {
  label: string;
  /** Absent when the table is sorted by another column. */
  order?: 'ascending' | 'descending';
  numeric?: boolean;
  onSort: () => void;
}

export function SortHeader({ label, order, numeric, onSort }: SortHeaderProps): VNode {
  return (
    <th scope="col" class={numeric ? 'number' : undefined} aria-sort={order}>
      <button type="button" onClick={onSort}>
        {label}
        {order && <Icon name={order === 'ascending' ? 'arrow-small-up' : 'arrow-small-down'} />}
      </button>
    </th>
  );
}
