import { type Otf2Event, TICKS_A_SECOND } from '../otf2';
import { SAMPLED, type Span } from '../spans';

/** By their numbers in the archive. */
export const PARAMETERS = ['calls not kept', 'unfinished'] as const;

/**
 * One track's events in the order that OTF2 demands. A call's postings are known before the call is, and
 * its outcomes after, so the former are held back and the call is left open for the latter.
 */
export class LocationEvents {
  count = 0;
  /** Of the last event, in ticks. */
  time = 0;
  private ready: Otf2Event[] = [];
  private held: { readonly ordinal: number; readonly event: Otf2Event }[] = [];
  private open: { readonly span: Span; readonly ordinal: number } | null = null;

  /** `ordinal` is that of the last call that the span stands for. */
  enter(span: Span, ordinal: number): void {
    const { region, begin, value, unfinished } = span;
    this.leave();
    this.open = { span, ordinal };
    this.add(['Enter', begin, region.serial]);
    if (region === SAMPLED) this.add(['ParameterUnsignedInt', begin, 0, value]);
    if (unfinished) this.add(['ParameterUnsignedInt', begin, 1, 1]);
    const later = this.held.findIndex((entry) => entry.ordinal > ordinal);
    for (const { event } of this.held.splice(0, later < 0 ? Infinity : later)) this.add(event);
  }

  /** Its time is in seconds. */
  during(ordinal: number, event: Otf2Event): void {
    if (this.held.length === 0 && ordinal <= (this.open?.ordinal ?? -1)) this.add(event);
    else this.held.push({ ordinal, event });
  }

  end(): void {
    this.leave();
    for (const { event } of this.held.splice(0)) this.add(event);
  }

  take(): Otf2Event[] {
    const { ready } = this;
    this.ready = [];
    return ready;
  }

  private leave(): void {
    if (this.open) this.add(['Leave', this.open.span.end, this.open.span.region.serial]);
    this.open = null;
  }

  private add([kind, seconds, ...values]: Otf2Event): void {
    const ticks = Math.round(Math.min(seconds, this.open?.span.end ?? Infinity) * TICKS_A_SECOND);
    if (ticks > this.time) this.time = ticks;
    this.ready.push([kind, this.time, ...values]);
    this.count++;
  }
}
