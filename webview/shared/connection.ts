import type {
  HostMessage,
  JobHeading,
  Progress,
  Selection,
  WebviewMessage,
} from '../../extension/protocol/envelope';
import { fromWire, toWire } from '../../extension/protocol/wire';

/** One slow request does not hold back the others' updates for longer than this. */
const LONGEST_ROUND_MS = 500;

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
const changeListeners = new Set<() => Promise<void>>();
let lastId = 0;
let shown: Shown | undefined;

export function post(message: WebviewMessage): void {
  host.postMessage(toWire(message));
}

export function send(method: string, params: unknown, options: RequestOptions = {}): Promise<unknown> {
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

/** The host sends no further change until the listeners' promises have settled. Returns the way to stop. */
export function onChange(listener: () => Promise<void>): () => void {
  changeListeners.add(listener);
  return () => changeListeners.delete(listener);
}

export function connect(show: (shown: Shown) => void): void {
  window.addEventListener('message', (event) => {
    const message = fromWire(event.data) as HostMessage;
    switch (message.type) {
      case 'show':
        if (message.job.id !== shown?.job.id) pending.clear();
        {
          show((shown = message));
          return;
        }
      case 'changed':
        if (shown && shown.job.phase !== message.job.phase) show((shown = { ...shown, job: message.job }));
        return void runRound();
      case 'progress':
        return pending.get(message.id)?.onProgress?.(message.progress);
      case 'reply':
        return pending.get(message.id)?.resolve(message.result);
      case 'error':
        return pending.get(message.id)?.reject(new Error(message.message));
    }
  });
  post({ type: 'ready' });
}

async function runRound(): Promise<void> {
  await Promise.race([
    Promise.allSettled([...changeListeners].map((listener) => listener())),
    new Promise((resolve) => setTimeout(resolve, LONGEST_ROUND_MS)),
  ]);
  post({ type: 'settled' });
}
