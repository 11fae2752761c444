const MIN_SHIFTS_BEFORE_COPY = 1024;

/** First in, first out, in constant time however long it grows. */
export class Queue<Item> {
  private items: Item[] = [];
  private start = 0;

  get length(): number {
    return this.items.length - this.start;
  }

  get first(): Item | undefined {
    return this.items[this.start];
  }

  push(item: Item): void {
    this.items.push(item);
  }

  shift(): void {
    this.start++;
    if (this.length > 0 && this.start < Math.max(MIN_SHIFTS_BEFORE_COPY, this.length)) return;
    this.items = this.items.slice(this.start);
    this.start = 0;
  }

  toArray(): Item[] {
    return this.items.slice(this.start);
  }
}
