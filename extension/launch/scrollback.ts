const MAX_CHARACTERS = 1 << 19;
const EARLIER =
  '\x1b[2m[RankScope: earlier output is left out here. "Open Job Output" shows the recording\'s.]\x1b[0m\r\n';
/** Questions to the terminal. Shown again, their answers would reach the job as input. */
// eslint-disable-next-line no-control-regex -- a terminal's output is made of them
const ONLY_ONCE = /\x1b(\[[?>=]?\d*[cn]|\][\d;]+\?(\x07|\x1b\\))/g;

/** Passes a terminal's output to its listeners. Each new one first gets the newest part of what it has missed. */
export class Scrollback {
  private readonly listeners = new Set<(text: string) => void>();
  private kept = '';
  private isCut = false;
  private wasShown = false;

  /** Returns the way to stop listening. */
  follow(listener: (text: string) => void): () => void {
    const earlier = this.wasShown ? this.kept.replace(ONLY_ONCE, '') : this.kept;
    this.wasShown = true;
    this.listeners.add(listener);
    if (earlier) listener(this.isCut ? EARLIER + earlier : earlier);
    return () => void this.listeners.delete(listener);
  }

  add(text: string): void {
    if (!text) return;
    this.kept += text;
    if (this.kept.length > 2 * MAX_CHARACTERS) {
      const newest = this.kept.slice(-MAX_CHARACTERS);
      this.kept = newest.slice(newest.indexOf('\n') + 1);
      this.isCut = true;
    }
    for (const listener of this.listeners) listener(text);
  }
}
