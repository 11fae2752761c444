import type { Capture } from '../../../core/capture';
import type { Recording } from '../../../core/recording';
import { countOf, formatBytes, formatCount } from '../../../core/wording';
import { type BufferData, sliceOf } from '../buffer-data';
import { recognise } from './members';
import { parsePickle, startsLikePickle } from './parse';
import { describeValue } from './repr';
import { type Bytes, MISSING, type PythonValue } from './values';

const MAX_BYTES = 64 << 20;
const MAX_OPCODES = 4_000_000;
/** Out-of-band buffers have 256 KiB or more by default, so these fill `MAX_BYTES`. */
const MAX_BUFFERS = 256;
/** Other threads' buffers may lie between a pickle and its out-of-band buffers. */
const SEARCHED_CAPTURES = 32;

/** The Python object in a buffer. */
export interface Pickled {
  readonly value: PythonValue;
  /** For a buffer that is divided by peer, `value` is a list with an object for each of these. */
  readonly peers?: readonly (number | null)[];
  /** How many bytes were read for it. */
  readonly bytes: number;
  /** Why it is only a part of the object, as a sentence; null if it is whole. */
  readonly partial: string | null;
}

const NESTING = 'The last items before the cut may belong to a tuple or an object that had not ended.';
const WHY_PARTIAL = {
  cut: `Partial: this is only the start of the object. ${NESTING}`,
  limit: `Partial: the object is too large to read whole (${formatBytes(MAX_BYTES)}, ${formatCount(MAX_OPCODES)} pickle opcodes, or 16 KiB in one integer). ${NESTING}`,
  outOfBand: 'Partial: some of its data went in further messages, which the recording does not hold whole.',
};

/** Null unless the capture, or that block of it, is bytes that are exactly one pickle for each peer. */
export async function readPickled(
  recording: Recording,
  capture: Capture,
  data: BufferData,
  block?: number,
): Promise<Pickled | null> {
  if (!isBytes(capture) || capture.declared) return null;
  let end = 0;
  const blocks = capture.blocks
    .map(({ count }) => sliceOf(data, (end += count) - count, count))
    .filter((_, index) => block === undefined || index === block);
  const isList = blocks.length > 0 && block === undefined;
  const allowance = { opcodes: MAX_OPCODES };
  let bytes = 0;
  let partial: string | null = null;

  let buffers = 0;
  let previous = capture;
  const nextBuffer = async (): Promise<Bytes | null> => {
    const found =
      ++buffers > MAX_BUFFERS ? undefined : await outOfBandBuffer(recording, capture, previous, buffers);
    const kept = found && (await recording.payload(found, 0, MAX_BYTES - bytes));
    previous = found ?? previous;
    bytes += kept?.length ?? 0;
    if (!kept || kept.length < found.size) partial ??= WHY_PARTIAL.outOfBand;
    return kept ? { kind: 'bytearray', data: kept, size: found.size } : null;
  };

  const items: PythonValue[] = [];
  for (const part of blocks.length > 0 ? blocks : [data]) {
    const length = Math.min(part.keptSize, MAX_BYTES - bytes);
    let parsed;
    if (part.size === 0 && isList) {
      // As for a neighbour that does not exist.
      parsed = { value: null, whole: true };
    } else if (length < 2 && length < part.size && items.length > 0) {
      parsed = { value: MISSING, whole: false };
    } else if (startsLikePickle(await part.read(0, 2))) {
      bytes += length;
      parsed = await parsePickle(await part.read(0, length), {
        size: part.size,
        allowance,
        nextBuffer,
        architecture: capture.process.architecture,
      });
    }
    if (!parsed) return null;
    const isCut = length === part.keptSize && length < part.size && allowance.opcodes > 0;
    if (!parsed.whole) partial ??= isCut ? WHY_PARTIAL.cut : WHY_PARTIAL.limit;
    items.push(parsed.value);
  }
  if (bytes === 0) return null;
  if (!isList) return { value: recognise(items[0] ?? null), bytes, partial };
  return { value: { kind: 'list', items }, peers: capture.blocks.map(({ peer }) => peer), bytes, partial };
}

/** `pickled dict of 3 items`, `4 pickled objects`. */
export function describePickled({ value, peers, partial }: Pickled): string {
  if (peers) return countOf(peers.length, 'pickled object');
  return `pickled ${describeValue(value, partial === null)}`;
}

function isBytes({ datatype, blocks }: Capture): boolean {
  return [datatype, ...blocks.map((block) => block.datatype)].every(({ name }) => name === 'MPI_BYTE');
}

/**
 * `mpi4py.util.pkl5` moves a pickle's large buffers in the calls that directly follow it. Counting calls and not
 * captures keeps another object's buffer from standing in for one that was not kept.
 */
async function outOfBandBuffer(
  recording: Recording,
  pickle: Capture,
  previous: Capture,
  number: number,
): Promise<Capture | undefined> {
  const { process, direction, site, communicator, peer, tag, sequence, ordinal = NaN } = pickle;
  const query = { processes: [process.id], direction, since: previous.time, limit: SEARCHED_CAPTURES };
  return (await recording.captures(query)).captures.find(
    (other) =>
      (sequence > 0 ? other.sequence === sequence + number : other.ordinal === ordinal + number) &&
      other.site.call === site.call &&
      other.communicator?.id === communicator?.id &&
      other.peer === peer &&
      other.tag === tag &&
      isBytes(other),
  );
}
