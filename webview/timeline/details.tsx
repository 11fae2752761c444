import type { VNode } from 'preact';
import { countOf } from '../../extension/core/wording';
import type { ShownSpan, SpanDetails } from '../../extension/features/timeline/views';
import { Link, SourceLink } from '../shared/parts';
import { showBuffer } from './api';

export function Swatch({ kind }: Pick<ShownSpan, 'kind'>): VNode {
  return <span class={`swatch ${kind}`} style={{ '--color': `var(--kind-${kind})` }} />;
}

export function Details({ span }: { span: SpanDetails | null }): VNode {
  return (
    <div class="details" role="status" aria-label="Selected call">
      {span ? (
        <Selected span={span} />
      ) : (
        <div class="muted">
          Click a call, or step through calls with the arrow keys. Drag to move; Ctrl+wheel, + and − zoom; Z
          fits the call and 0 the job; Enter opens the source and B the buffer.
        </div>
      )}
    </div>
  );
}

function Selected({ span }: { span: SpanDetails }): VNode {
  const { kind, name, location, place, details, buffers, messages, messageCount } = span;
  return (
    <>
      <div class="line">
        <h3>
          <Swatch kind={kind} /> {name}
        </h3>
        {place && <SourceLink location={location} fallback={place} />}
        {buffers.map((buffer) => (
          <Link onClick={() => showBuffer(buffer)}>
            {buffer.direction === 'send' ? 'Sent buffer' : 'Received buffer'}
          </Link>
        ))}
      </div>
      <div class="muted">{details.join(' · ')}</div>
      {messages.map(({ text, buffer }) => (
        <div class="line">
          {text}
          {buffer && <Link onClick={() => showBuffer(buffer)}>Show data</Link>}
        </div>
      ))}
      {messageCount > messages.length && (
        <div class="muted">and {countOf(messageCount - messages.length, 'more message')}</div>
      )}
    </>
  );
}
