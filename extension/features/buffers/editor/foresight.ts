import type { Foresight } from '../../../shell/panel-session';
import type { BufferChoice, RowRequest, ShownSite } from '../shown';

/** A panel that follows a call asks for its newest buffer, and then a table asks for the same rows of that. */
export const foreseeNewestRows: Foresight = async (asked, answer) => {
  const choice = asked.get('site') as BufferChoice | undefined;
  if (!choice || choice.at) return;
  const site = (await answer('site', choice)) as ShownSite | null;
  const showsTable = [...asked.keys()].findLast((method) => method !== 'site') === 'page';
  if (!showsTable || !site?.buffer) return;
  const rows = asked.get('page') as RowRequest;
  // A scan may take long, and the user must be able to cancel it.
  if (rows.order.filter === '' && !rows.order.sort) await answer('page', { ...rows, ref: site.buffer.ref });
};
