import { setTimeout as sleep } from 'node:timers/promises';

/** A redraw also closes the hover that the user may be reading. */
const SHORTEST_QUIET_MS = 400;
const LONGEST_WAIT_MS = 15_000;
const POLL_MS = 100;

/**
 * VS Code draws a tree only when it has fetched every open level, and starts again at the next change. On a
 * busy machine or a slow link, changes at a fixed pace would leave the old rows on screen for good.
 */
export class RedrawPace {
  private lastEvent = 0;
  private longestGap = 0;
  private asked = false;

  noteFetch(): void {
    this.longestGap = Math.max(this.longestGap, performance.now() - this.lastEvent);
    this.lastEvent = performance.now();
    this.asked = true;
  }

  /** Call it on a change. It returns when the fetches have come, and have stopped for longer than usual. */
  async untilDrawn(): Promise<void> {
    const began = (this.lastEvent = performance.now());
    this.longestGap = 0;
    this.asked = false;
    while (!this.isQuiet() && performance.now() - began < LONGEST_WAIT_MS) await sleep(POLL_MS);
  }

  private isQuiet(): boolean {
    return (
      this.asked && performance.now() - this.lastEvent > Math.max(SHORTEST_QUIET_MS, 2 * this.longestGap)
    );
  }
}
