import { createContext } from 'preact';
import { useContext, useLayoutEffect } from 'preact/hooks';
import type { ParamsOf, ResultOf } from '../../extension/core/panels/envelope';
import type { BufferApi } from '../../extension/features/buffers/protocol';
import { createClient, type Query, type QueryOptions } from '../shared/client';

export const { request, useRequest } = createClient<BufferApi>();

export interface Pace {
  /** Adjusts the count of requests outstanding for the shown capture. */
  readonly wait: (change: 1 | -1) => void;
  readonly pause: () => void;
}

export const PaceContext = createContext<Pace>({ wait: () => undefined, pause: () => undefined });

/** What the panel's history counts: a site's calls, a debugger's stops, or snapshots of device memory. */
export type HistoryUnit = 'call' | 'stop' | 'snapshot';
export const HistoryUnitContext = createContext<HistoryUnit>('call');

/**
 * Makes a request about the shown capture. The panel does not advance to a newer capture until the reply
 * arrives, or a long scan would never finish on a fast job. Cancelling also pauses the panel, or the next
 * capture would restart the scan.
 */
export function useAnswer<Method extends keyof BufferApi>(
  method: Method,
  params: ParamsOf<BufferApi[Method]>,
  options: QueryOptions = {},
): Query<ResultOf<BufferApi[Method]>> {
  const query = useRequest(method, params, { live: false, ...options });
  const { wait, pause } = useContext(PaceContext);
  useLayoutEffect(() => {
    if (!query.loading) return undefined;
    wait(1);
    return () => wait(-1);
  }, [query.loading]);
  const cancel = (): void => {
    pause();
    query.cancel();
  };
  return { ...query, cancel };
}
