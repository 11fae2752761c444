import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { SpanRequest } from '../../extension/features/timeline/views';
import { useRequest } from './api';

const HOVER_MS = 80;
const TIP_OFFSET = 14;

interface Pointer {
  readonly place: SpanRequest;
  readonly x: number;
  readonly y: number;
}

/** A tooltip for the call under the pointer, shown once the pointer stops moving. */
export function useHover(): { point: (pointer: Pointer | null) => void; tip: VNode | null } {
  const [pointer, setPointer] = useState<Pointer | null>(null);
  const timer = useRef(0);
  const point = (next: Pointer | null): void => {
    clearTimeout(timer.current);
    setPointer(null);
    if (next) timer.current = window.setTimeout(() => setPointer(next), HOVER_MS);
  };
  return { point, tip: pointer && <Tip {...pointer} /> };
}

function Tip({ place, x, y }: Pointer): VNode | null {
  const { data: span } = useRequest('span', place, { live: false });
  if (!span) return null;
  const side =
    x < innerWidth / 2 ? { left: `${x + TIP_OFFSET}px` } : { right: `${innerWidth - x + TIP_OFFSET}px` };
  return (
    <div class="tip" role="tooltip" style={{ top: `${y + TIP_OFFSET}px`, ...side }}>
      <b>{span.name}</b> {span.place}
      <div class="muted">{span.details.slice(0, 2).join(' · ')}</div>
    </div>
  );
}

type Latest = <Result>(ask: (signal: AbortSignal) => Promise<Result>, then: (result: Result) => void) => void;

/** Runs requests, each of which cancels the one before. A failure becomes the panel's error. */
export function useLatest(): Latest {
  const last = useRef<AbortController | null>(null);
  const [failure, setFailure] = useState<Error | null>(null);
  useEffect(() => () => last.current?.abort(), []);
  if (failure) throw failure;
  return (ask, then) => {
    last.current?.abort();
    const { signal } = (last.current = new AbortController());
    ask(signal).then(then, (error: unknown) => !signal.aborted && setFailure(error as Error));
  };
}
