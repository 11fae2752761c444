import type {
  HostMessage,
  JobHeading,
  Progress,
  Selection,
  WebviewMessage,
} from '../../extension/core/panels/envelope';
import { fromWire, toWire } from '../../extension/core/panels/wire';

/** One slow request does not hold back the others' updates for longer than this. */
const MAX_ROUND_MS = 500;
const ROUND_POLL_MS = 10;

export interface Shown {
  readonly job: JobHeading;
  readonly selection: Selection | null;
}

export interface RequestOptions {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
}

interface Pending extends RequestOptions {
  readonly resolve: (result: unknown) => void;
  readonly reject: (error: Error) => void;
}

const host = acquireVsCodeApi();
const pending = new Map<number, Pending>();
const changeListeners = new Set<() => void>();
let prefetched = new Map<string, unknown>();
let lastId = 0;
let shown: Shown | undefined;

/** The panel's settings, which the host sends before anything is shown. */
export const settings = new Map<string, unknown>();

export function post(message: WebviewMessage): void {
  host.postMessage(toWire(message));
}

export function keyOf(method: string, params: unknown): string {
  return JSON.stringify([method, toWire(params)]);
}

export function send(method: string, params: unknown, options: RequestOptions = {}): Promise<unknown> {
  const key = keyOf(method, params);
  const result = prefetched.get(key);
  if (prefetched.delete(key)) return Promise.resolve(result);
  // This request may invalidate the prefetched replies.
  prefetched.clear();
  const id = ++lastId;
  const { signal } = options;
  const cancel = (): void => {
    post({ type: 'cancel', id });
    pending.get(id)?.reject(new DOMException('Cancelled.', 'AbortError'));
  };
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    signal?.addEventListener('abort', cancel);
    pending.set(id, { ...options, resolve, reject });
    post({ type: 'request', id, jobId: shown?.job.id ?? '', method, params });
  }).finally(() => {
    pending.delete(id);
    signal?.removeEventListener('abort', cancel);
  });
}

/**
 * Subscribes to job changes, and returns a function that unsubscribes. The host sends no further change until
 * the listeners' requests are answered.
 */
export function onChange(listener: () => void): () => void {
  changeListeners.add(listener);
  return () => changeListeners.delete(listener);
}

export function connect(show: (shown: Shown) => void): void {
  window.addEventListener('message', (event) => {
    const message = fromWire(event.data) as HostMessage;
    switch (message.type) {
      case 'settings':
        for (const [name, value] of message.settings) settings.set(name, value);
        return;
      case 'show':
        if (message.job.id !== shown?.job.id) pending.clear();
        prefetched.clear();
        show((shown = message));
        return;
      case 'changed':
        prefetched = new Map(
          message.prefetched.map(({ method, params, result }) => [keyOf(method, params), result]),
        );
        if (shown && JSON.stringify(shown.job) !== JSON.stringify(message.job))
          show((shown = { ...shown, job: message.job }));
        return void runRound();
      case 'progress':
        return pending.get(message.id)?.onProgress?.(message.progress);
      case 'reply':
        prefetched.clear();
        return pending.get(message.id)?.resolve(message.result);
      case 'error':
        return pending.get(message.id)?.reject(new Error(message.message));
    }
  });
  post({ type: 'ready' });
}

/**
 * Runs the change listeners, and waits for their requests and any follow-up requests. Otherwise every later
 * change could arrive while follow-ups are still in flight.
 */
async function runRound(): Promise<void> {
  const deadline = performance.now() + MAX_ROUND_MS;
  for (const listener of [...changeListeners]) listener();
  do await new Promise((resolve) => setTimeout(resolve, ROUND_POLL_MS));
  while (pending.size > 0 && performance.now() < deadline);
  post({ type: 'settled' });
}
