/** Identifies a call in both runs. Within a series, `number` ascends. */
export interface Place {
  readonly series: string;
  readonly number: number;
}

/** Finds calls in run B. It reads only as far as run A has got, so that little of B is in memory. */
export class Partners<Call> {
  private readonly waiting = new Map<string, Call[]>();
  private readonly reached = new Map<string, number>();

  constructor(
    private readonly calls: AsyncIterator<Call>,
    private readonly placeOf: (call: Call) => Promise<Place | null>,
  ) {}

  /** Each thread and each persistent request numbers its own calls, so a number may occur more than once. */
  async take({ series, number }: Place): Promise<Call | undefined> {
    if (Number.isNaN(number)) return undefined;
    const key = `${series} ${number}`;
    while (!this.waiting.has(key) && (this.reached.get(series) ?? 0) <= number) {
      const next = await this.calls.next();
      if (next.done) break;
      const own = await this.placeOf(next.value);
      if (!own || Number.isNaN(own.number)) continue;
      const ownKey = `${own.series} ${own.number}`;
      this.waiting.set(ownKey, [...(this.waiting.get(ownKey) ?? []), next.value]);
      this.reached.set(own.series, own.number);
    }
    const [call, ...later] = this.waiting.get(key) ?? [];
    if (later.length > 0) this.waiting.set(key, later);
    else this.waiting.delete(key);
    return call;
  }
}
