import * as v from 'valibot';
import { UserError } from '../../../../core/user-error';
import type { Frame } from '../frame';
import { text, tuple, tuples } from '../mi/values';
import type { Rank, Thread } from '../rank';
import type { DataBreakpoint } from './data-breakpoint';

export const DEBUG_REGISTERS = 4;
export const REGISTER_BYTES = 8;

const PLACE = v.object({ address: v.string(), size: v.number(), owner: v.nullable(v.string()) });
let lastKey = 0;

/** A debug register covers 1, 2, 4 or 8 bytes, at a multiple of that length. */
export function registersFor(address: bigint, size: number): number {
  if (size === 0) return 0;
  const length = [8, 4, 2].find((one) => one <= size && address % BigInt(one) === 0n) ?? 1;
  return 1 + registersFor(address + BigInt(length), size - length);
}

/**
 * A data breakpoint in one rank. gdb is given an address, not the expression: it would spend registers on each
 * pointer along the way, and silently single-step the rank where it has none.
 */
export class Watchpoint {
  /** gdb's number. */
  number = '';
  /** As last seen. */
  bytes: Buffer;

  /** `used` is how many of the rank's debug registers are taken. */
  static async set(breakpoint: DataBreakpoint, rank: Rank, frame: Frame, used: number): Promise<Watchpoint> {
    const key = ++lastKey;
    const place = await frame.python(PLACE, 'watch_data', key, breakpoint.request.target.expression);
    const address = BigInt(place.address);
    const fits = place.size <= DEBUG_REGISTERS * REGISTER_BYTES;
    if (!fits || used + registersFor(address, place.size) > DEBUG_REGISTERS) {
      throw new UserError(
        `The processor's ${DEBUG_REGISTERS} debug registers, of ${REGISTER_BYTES} bytes each, do not suffice.`,
        'Remove another data breakpoint.',
      );
    }
    const owner = place.owner === null ? null : { name: place.owner, thread: rank.currentThread };
    const watchpoint = new Watchpoint(breakpoint, rank, key, address, place.size, owner);
    const bytes = await watchpoint.read();
    if (!bytes) throw new UserError(`The memory at ${place.address} cannot be read.`, '');
    watchpoint.bytes = bytes;
    await watchpoint.insert();
    return watchpoint;
  }

  private constructor(
    readonly breakpoint: DataBreakpoint,
    private readonly rank: Rank,
    private readonly key: number,
    readonly address: bigint,
    size: number,
    /** The function in whose frame the memory lies, if it is on a stack. */
    readonly owner: { readonly name: string; readonly thread: Thread } | null,
  ) {
    this.bytes = Buffer.alloc(size);
  }

  get registers(): number {
    return registersFor(this.address, this.bytes.length);
  }

  /** Undefined if the memory is gone. The rank may be running. */
  async read(): Promise<Buffer | undefined> {
    const range = [`${this.address}`, `${this.bytes.length}`];
    const reply = await this.rank.exchange('-data-read-memory-bytes', ...range).catch(() => undefined);
    const bytes = Buffer.from(text(tuples(reply?.fields ?? {}, 'memory')[0] ?? {}, 'contents'), 'hex');
    return bytes.length === this.bytes.length ? bytes : undefined;
  }

  /** The owner's thread must be stopped. */
  async isInScope(): Promise<boolean> {
    const { owner, rank, key } = this;
    if (!owner) return true;
    if (!rank.threads.has(owner.thread.id)) return false;
    return (await owner.thread.topFrame()).python(v.boolean(), 'is_in_scope', key);
  }

  /** These bytes as values of the watched type, in the frame's language. */
  format(frame: Frame, ...states: readonly Buffer[]): Promise<string[]> {
    const hex = states.map((bytes) => bytes.toString('hex'));
    return frame.python(v.array(v.string()), 'format_data', this.key, ...hex);
  }

  /** The processor cannot trap on reads alone, so those are the accesses that change nothing. */
  async insert(): Promise<void> {
    const onWrites = this.breakpoint.request.access === 'write';
    const range = `*$_rankscope_data_${this.key}`;
    const { fields } = await this.rank.exchange('-break-watch', ...(onWrites ? [] : ['-a']), range);
    this.number = text(tuple(fields, onWrites ? 'wpt' : 'hw-awpt'), 'number');
  }

  async remove(): Promise<void> {
    await this.rank.gdb.mi.attempt(`-break-delete ${this.number}`);
  }
}
