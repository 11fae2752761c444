import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ParamsOf, Progress, ResultOf } from '../../extension/core/panels/envelope';
import { messageOf } from '../../extension/core/user-error';
import { keyOf, onChange, type RequestOptions, send } from './connection';

interface Outcome<Result> {
  /** The last answer. It stays while a newer one is fetched, even for other parameters. */
  readonly data?: Result | undefined;
  readonly error?: string;
  readonly cancelled?: boolean;
  readonly progress?: Progress;
}

export interface Query<Result> extends Outcome<Result> {
  /** There is no answer for the present parameters yet. */
  readonly loading: boolean;
  readonly cancel: () => void;
  readonly reload: () => void;
}

export interface QueryOptions {
  /** Whether to ask again when the job changes. The default is true. */
  readonly live?: boolean;
  /** Whether to ask at all. The default is true. */
  readonly enabled?: boolean;
}

export interface Client<Api> {
  readonly request: <Method extends keyof Api & string>(
    method: Method,
    params: ParamsOf<Api[Method]>,
    options?: RequestOptions,
  ) => Promise<ResultOf<Api[Method]>>;
  /** Sends the request when its parameters or the job change, with at most one in flight. */
  readonly useRequest: <Method extends keyof Api & string>(
    method: Method,
    params: ParamsOf<Api[Method]>,
    options?: QueryOptions,
  ) => Query<ResultOf<Api[Method]>>;
}

export function createClient<Api>(): Client<Api> {
  return { request: send, useRequest } as Client<Api>;
}

function useRequest(method: string, params: unknown, options: QueryOptions = {}): Query<unknown> {
  const { live = true, enabled = true } = options;
  const [attempt, setAttempt] = useState(0);
  const key = `${keyOf(method, params)} ${enabled} ${attempt}`;
  const [outcome, setOutcome] = useState<Outcome<unknown> & { readonly key?: string }>({});
  const controls = useRef({ live, cancel: (): void => undefined, catchUp: (): void => undefined });
  controls.current.live = live;

  useLayoutEffect(() => {
    if (!enabled) return undefined;
    const controller = new AbortController();
    const { signal } = controller;
    const onProgress = (progress: Progress): void => setOutcome((last) => ({ ...last, progress }));
    let busy = false;
    let stale = true;
    const ask = async (): Promise<void> => {
      busy = true;
      stale = false;
      const answer = await send(method, params, { signal, onProgress }).then(
        (data) => ({ data }),
        (error: unknown) => ({ error: messageOf(error) }),
      );
      if (signal.aborted) return;
      setOutcome({ ...answer, key });
      busy = false;
      catchUp();
    };
    const catchUp = (): void => {
      if (stale && !busy && controls.current.live) void ask();
    };
    controls.current.catchUp = catchUp;
    controls.current.cancel = () => {
      controller.abort();
      setOutcome({ key, cancelled: true });
    };
    const stopListening = onChange(() => {
      stale = true;
      catchUp();
    });
    void ask();
    return () => {
      stopListening();
      controller.abort();
    };
  }, [key]);
  useLayoutEffect(() => controls.current.catchUp(), [live]);

  const actions = { cancel: () => controls.current.cancel(), reload: () => setAttempt((last) => last + 1) };
  if (!enabled) return { loading: false, ...actions };
  if (outcome.key === key) return { ...outcome, loading: false, ...actions };
  return { data: outcome.data, progress: outcome.progress, loading: true, ...actions };
}
