import { type Otf2Event, TICKS_PER_SECOND } from '../otf2';
import { SAMPLED, type Span } from '../spans';

/** The archive's parameters, in the order of their numbers. */
export const PARAMETERS = ['calls not kept', 'unfinished'] as const;

/**
 * One track's events in the order that OTF2 requires. A call's posts are read before the call, so they are held
 * back. Its completions are read after it, so the call stays open for them.
 */
export class LocationEvents {
  count = 0;
  /** The time of the last event, in ticks. */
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

  /** Adds an event inside the call with this ordinal. The event's time is in seconds. */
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
    const ticks = Math.round(Math.min(seconds, this.open?.span.end ?? Infinity) * TICKS_PER_SECOND);
    if (ticks > this.time) this.time = ticks;
    this.ready.push([kind, this.time, ...values]);
    this.count++;
  }
}
