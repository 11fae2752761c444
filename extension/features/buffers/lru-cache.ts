/** A least-recently-used cache of values that are computed asynchronously. */
export class LruCache<Value> {
  private readonly values = new Map<string, Value>();

  constructor(private readonly capacity: number) {}

  /** Calls `make` on a miss. A failure is not cached. */
  async getOrCreate(keyParts: readonly unknown[], make: () => Promise<Value>): Promise<Value> {
    const key = JSON.stringify(keyParts);
    const value = this.values.has(key) ? (this.values.get(key) as Value) : await make();
    this.values.delete(key);
    this.values.set(key, value);
    const [oldest] = this.values.keys();
    if (this.values.size > this.capacity && oldest !== undefined) this.values.delete(oldest);
    return value;
  }
}
