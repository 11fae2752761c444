import { countOf } from '../../core/wording';

/** A line of the text that the program gave the driver or, with a `file`, of one that it includes. */
export interface KernelLine {
  readonly file: string | null;
  readonly line: number;
}

/** A buffer of a launch, in the memory that Oclgrind simulates. */
export interface SimulatedBuffer {
  readonly address: string;
  readonly size: number;
}

export interface Overrun<Buffer> {
  readonly buffer: Buffer;
  readonly side: 'before' | 'past';
  /** How far the farthest access reaches. */
  readonly bytes: number;
}

/** All of Oclgrind's reports of one kind, at one line and on one buffer. */
export interface OclgrindReport<Buffer> {
  /** `Out-of-bounds write of 4 bytes in global memory`, or Oclgrind's own words. */
  readonly what: string;
  readonly access: 'read' | 'write' | null;
  /** A race has two. */
  readonly lines: readonly KernelLine[];
  /** Of the access that is nearest to its buffer: `(1000,0,0)`. */
  readonly workItems: readonly string[];
  readonly detail: string;
  readonly overrun: Overrun<Buffer> | null;
  readonly count: number;
}

export interface OclgrindLog<Buffer> {
  readonly reports: readonly OclgrindReport<Buffer>[];
  /** After how many reports Oclgrind stopped, if it did. */
  readonly stoppedAfter: number | null;
}

const PLACE = /^\tAt line (\d+)(?: \(column \d+\))? of (.*):$/gm;
const WORK_ITEM = /Global(\(\d+,\d+,\d+\))/g;
const LIMIT = /^Oclgrind: (\d+) errors generated/m;
const ACCESS = /^Invalid (read|write) of size (\d+) at (\w+) memory address (0x\w+)/;
/** Oclgrind's buffers are 2^48 bytes apart, so an address within half of that belongs to the buffer. */
const REACH = 2 ** 47;

export function readOclgrindLog<Buffer extends SimulatedBuffer>(
  log: string,
  buffers: readonly Buffer[],
): OclgrindLog<Buffer> {
  const groups = new Map<string, OclgrindReport<Buffer>[]>();
  for (const text of log.split(/\n(?=\S)/)) {
    if (text.trim() === '' || LIMIT.test(text)) continue;
    const report = readReport(text.trimStart(), buffers);
    const { what, lines, overrun } = report;
    const places = lines.map((line) => JSON.stringify(line)).sort();
    const key = JSON.stringify([what, places, overrun?.side, overrun?.buffer.address]);
    const group = groups.get(key) ?? [];
    groups.set(key, group);
    group.push(report);
  }
  const limit = LIMIT.exec(log)?.[1];
  return { reports: [...groups.values()].flatMap(merge), stoppedAfter: limit ? Number(limit) : null };
}

/** `96 bytes past the end of`. */
export function describeOverrun({ side, bytes }: Overrun<unknown>): string {
  return `${countOf(bytes, 'byte')} ${side === 'past' ? 'past the end' : 'before the start'} of`;
}

/** `work-item (4,0,0)`; empty if the report names none. */
export function nameWorkItems({ workItems }: OclgrindReport<unknown>): string {
  return workItems.length === 0
    ? ''
    : `work-item${workItems.length > 1 ? 's' : ''} ${workItems.join(' and ')}`;
}

function readReport<Buffer extends SimulatedBuffer>(
  text: string,
  buffers: readonly Buffer[],
): OclgrindReport<Buffer> {
  const [heading = '', second = ''] = text.split('\n', 2);
  const [, access, size, space = '', address = ''] = ACCESS.exec(heading) ?? [];
  return {
    what: access
      ? `Out-of-bounds ${access} of ${countOf(Number(size), 'byte')} in ${space} memory`
      : heading.replace(/ at (\w+) memory address 0x\w+/, ' in $1 memory'),
    access: (access as 'read' | 'write' | undefined) ?? null,
    lines: [...text.matchAll(PLACE)].map(([, line, file = '']) => ({
      file: /(^|\/)input\.cl$/.test(file) ? null : file,
      line: Number(line),
    })),
    workItems: [...text.matchAll(WORK_ITEM)].map(([, item = '']) => item),
    detail: /^\t(Only \d+ out of .*)$/m.exec(text)?.[1] ?? (heading.includes('FATAL') ? second.trim() : ''),
    overrun: /^(global|constant)$/.test(space) ? nearestBuffer(BigInt(address), Number(size), buffers) : null,
    count: 1,
  };
}

function nearestBuffer<Buffer extends SimulatedBuffer>(
  address: bigint,
  size: number,
  buffers: readonly Buffer[],
): Overrun<Buffer> | null {
  const overruns = buffers.flatMap((buffer): Overrun<Buffer>[] => {
    const offset = Number(address - BigInt(buffer.address));
    if (BigInt(buffer.address) === 0n || Math.abs(offset) >= REACH) return [];
    return [
      offset < 0
        ? { buffer, side: 'before', bytes: -offset }
        : { buffer, side: 'past', bytes: offset + size - buffer.size },
    ];
  });
  return overruns.sort((a, b) => a.bytes - b.bytes)[0] ?? null;
}

/** Oclgrind's threads report in any order, so the work-item is chosen by its address. */
function merge<Buffer>(group: readonly OclgrindReport<Buffer>[]): OclgrindReport<Buffer>[] {
  const sorted = group.toSorted((a, b) => (a.overrun?.bytes ?? 0) - (b.overrun?.bytes ?? 0));
  return sorted
    .slice(0, 1)
    .map((nearest) => ({ ...nearest, overrun: sorted.at(-1)?.overrun ?? null, count: group.length }));
}
