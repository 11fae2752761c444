import { remember } from '../../../core/collections';
import { UserError } from '../../../core/user-error';
import type { FrameRank } from './frame';

/** The client's numeric handles to frames and variables, which are valid only while their rank is stopped. */
export class Handles<T> {
  private readonly items = new Map<number, T>();
  private readonly byRank = new Map<FrameRank, Map<T, number>>();
  private last = 0;

  of(rank: FrameRank, item: T): number {
    const handle = remember(
      remember(this.byRank, rank, () => new Map<T, number>()),
      item,
      () => ++this.last,
    );
    this.items.set(handle, item);
    return handle;
  }

  get(handle: number): T {
    const item = this.items.get(handle);
    if (item === undefined) throw new UserError('That rank has moved on.', 'Ask again when it has stopped.');
    return item;
  }

  forget(rank: FrameRank): void {
    for (const handle of this.byRank.get(rank)?.values() ?? []) this.items.delete(handle);
    this.byRank.delete(rank);
  }
}
