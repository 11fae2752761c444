const TIME_SLICE_MS = 8;

// Only the host runs this, but the panels' type check reaches it without Node's types.
declare function setImmediate(callback: (nothing?: undefined) => void): unknown;

/** Lets long work share its thread: `if (pacer.due) await pacer.rest()`. */
export class Pacer {
  private restedAt = performance.now();

  constructor(private readonly signal?: AbortSignal) {}

  get due(): boolean {
    return performance.now() - this.restedAt > TIME_SLICE_MS;
  }

  /** Throws if the work was cancelled. */
  async rest(): Promise<void> {
    await new Promise((resolve) => setImmediate(resolve));
    this.signal?.throwIfAborted();
    this.restedAt = performance.now();
  }
}
