import type { Prefetcher } from '../../../shell/panel-session';
import type { BufferChoice, RowRequest, ShownSite } from '../shown';

/** Prefetches what a panel that follows a call requests next: the newest buffer, then the same rows of it. */
export const prefetchNewestRows: Prefetcher = async (asked, answer) => {
  const choice = asked.get('site') as BufferChoice | undefined;
  if (!choice || choice.at) return;
  const site = (await answer('site', choice)) as ShownSite | null;
  const showsTable = [...asked.keys()].findLast((method) => method !== 'site') === 'page';
  if (!showsTable || !site?.buffer) return;
  const rows = asked.get('page') as RowRequest;
  // Filters and sorts are not prefetched: they may take long, and the user must be able to cancel them.
  if (rows.order.filter === '' && !rows.order.sort) await answer('page', { ...rows, ref: site.buffer.ref });
};
