import { inTriples } from './schemas';

const MAX_RANKS_IN_ALL = 2 ** 25;

/** Expands (first, count, step) runs. All processes of a recording share each distinct list. */
export class RankLists {
  private readonly lists = new Map<string, readonly number[]>();
  private expanded = 0;

  expand(runs: readonly number[]): readonly number[] {
    const key = runs.join();
    const known = this.lists.get(key);
    if (known) return known;
    const list: number[] = [];
    for (const [first, count, step] of inTriples(runs)) {
      if (count < 0 || this.expanded + count > MAX_RANKS_IN_ALL) {
        throw new Error('the communicators have an impossible number of members');
      }
      this.expanded += count;
      for (let index = 0; index < count; index++) list.push(first + index * step);
    }
    this.lists.set(key, list);
    return list;
  }
}
