// The accumulates of one fence epoch to the same bytes are a reduction, whose first input is what the window held.
import { callOf, isOneSidedAccess } from '../../core/calls';
import type { Capture } from '../../core/capture';
import { groupBy, remember } from '../../core/collections';
import type { Communicator } from '../../core/handles';
import type { Process } from '../../core/job';
import type { Recording } from '../../core/recording';
import { unitOf, windowContents } from '../../core/windows';
import { pack, type Run, runsOf } from '../../layout/byte-runs';
import { operatorName } from './calls';
import { type Member, type Reduction, reductionKey, signatureOf } from './reduction';

const MAX_NEIGHBOURS = 4096;
/** With these, it does no harm if the window was read after some of the inputs had arrived. */
const IDEMPOTENT = /^MPI_(MIN|MAX|[LB]AND|[LB]OR)/;
const NOTES = {
  alone:
    'The window is shown only for accumulates between fences, one from each rank, of the same datatype at origin and target.',
  notKept: 'What the window held afterwards was not kept.',
  mixed: 'There is no expected value, since other accesses may have changed these bytes of the window.',
};

/** The buffers of the accesses in an epoch and in the two beside it. */
interface Neighbours {
  readonly byTarget: ReadonlyMap<number | null, readonly Capture[]>;
  readonly fetched: readonly Capture[];
  /** No access is missing from them. */
  readonly areAll: boolean;
}

/** The reductions that these accumulates belong to, in their order. */
export async function accumulatesOf(
  recording: Recording,
  captures: readonly Capture[],
): Promise<Reduction[]> {
  const epochs = new Map<string, Promise<Neighbours>>();
  const given = new Set<string>();
  const reductions: Reduction[] = [];
  for (const capture of captures) {
    const { communicator: window, access, process, direction } = capture;
    if (!window || !access || direction !== 'send' || given.has(reductionKey(capture))) continue;
    const neighbours =
      access.epoch > 0 && access.displacement !== null
        ? await remember(epochs, `${process.world} ${window.id} ${access.epoch}`, () =>
            neighboursOf(recording, process, window, access.epoch),
          )
        : undefined;
    const alike = neighbours?.byTarget.get(capture.peer)?.filter((other) => areAlike(capture, other)) ?? [];
    const isOneEach =
      alike.length > 0 && new Set(alike.map((each) => each.process.rank)).size === alike.length;
    const inputs = isOneEach ? alike.sort((a, b) => a.process.rank - b.process.rank) : [capture];
    const part = neighbours && isOneEach ? await windowOf(recording, window, inputs, neighbours) : undefined;
    for (const input of inputs) given.add(reductionKey(input));
    reductions.push(reductionOf(inputs[0] ?? capture, window, inputs, part ?? { note: NOTES.alone }));
  }
  return reductions;
}

async function neighboursOf(
  recording: Recording,
  { world }: Process,
  communicator: Communicator,
  epoch: number,
): Promise<Neighbours> {
  const { snapshot } = recording;
  const ranks = snapshot.processes.filter((process) => process.world === world);
  const sites = new Set(
    ranks.flatMap((process) => process.sites.flatMap(({ site }) => (isOneSidedAccess(site) ? site.key : []))),
  );
  const query = { processes: ranks.map(({ id }) => id), sites: [...sites], communicator };
  const [near, unfenced] = await Promise.all([
    recording.captures({ ...query, sequences: { from: epoch - 1, to: epoch + 1 }, limit: MAX_NEIGHBOURS }),
    recording.captures({ ...query, sequences: { from: 0, to: 0 }, limit: 0 }),
  ]);
  return {
    byTarget: groupBy(
      near.captures.filter(({ direction }) => direction === 'send'),
      ({ peer }) => peer,
    ),
    fetched: near.captures.filter(({ direction }) => direction === 'receive'),
    areAll:
      snapshot.complete &&
      near.total <= MAX_NEIGHBOURS &&
      unfenced.total === 0 &&
      ranks.every(({ dropped }) => dropped === 0),
  };
}

function areAlike(a: Capture, b: Capture): boolean {
  return (
    callOf(b.site).accumulates &&
    a.access?.epoch === b.access?.epoch &&
    a.access?.displacement === b.access?.displacement &&
    a.count === b.count &&
    operatorName(a.operator) === operatorName(b.operator) &&
    signatureOf(a.datatype) === signatureOf(b.datatype) &&
    JSON.stringify(runsOf(a.datatype, 2)) === JSON.stringify(runsOf(b.datatype, 2))
  );
}

interface WindowPart {
  readonly before?: Capture;
  readonly after?: Capture;
  readonly note?: string;
}

/**
 * A rank may write to the window as soon as it has left a fence, and its last writes may arrive until the owner has. So
 * the owner's copies from around a fence show one epoch only where the next and the last leave these bytes alone.
 */
async function windowOf(
  recording: Recording,
  window: Communicator,
  inputs: readonly Capture[],
  { byTarget, fetched, areAll }: Neighbours,
): Promise<WindowPart> {
  const [input] = inputs;
  const target = recording.snapshot.processes.find(
    ({ world, rank, mpi }) => mpi && world === input?.process.world && rank === input.peer,
  );
  const unit = target && unitOf(target, window);
  if (!input?.access || !target || !unit) return { note: NOTES.notKept };
  const { epoch, displacement } = input.access;
  const read = async (sequence: number, direction: Capture['direction']): Promise<Capture | undefined> => {
    const whole = await windowContents(recording, target, window, {
      synchronisation: 'fence',
      sequence,
      direction,
    });
    if (!whole) return undefined;
    const { datatype, count, size, operator } = input;
    const bytes = pack(whole.bytes, (displacement ?? 0) * unit, runsOf(datatype, count));
    return { ...whole.capture, datatype, count, size, operator, capturedSize: bytes.length, bytes };
  };
  const after = await read(epoch, 'receive');
  if (!after) return { note: NOTES.notKept };

  const own = boundsOf(input, (displacement ?? 0) * unit);
  const overlaps = (capture: Capture, offset: number): boolean => {
    const { start, end } = boundsOf(capture, offset);
    return start < own.end && own.start < end;
  };
  const rivals = [
    ...(byTarget.get(target.rank) ?? []).filter((other) => {
      const at = other.access?.displacement ?? null;
      return !inputs.includes(other) && (at === null || overlaps(other, at * unit));
    }),
    ...fetched.filter(
      (other) => other.process.id === target.id && overlaps(other, Number(other.address - after.address)),
    ),
  ];
  const wasWritten = rivals.some(({ access }) => access?.epoch === epoch - 1);
  const isKnown =
    areAll &&
    rivals.every(({ access }) => access?.epoch === epoch - 1) &&
    (!wasWritten || IDEMPOTENT.test(operatorName(input.operator)));
  const before = isKnown ? await read(epoch - 1, wasWritten ? 'receive' : 'send') : undefined;
  return before ? { before, after } : { after, note: NOTES.mixed };
}

function boundsOf({ datatype, count }: Capture, offset: number): Run {
  return runsOf(datatype, count).reduce(
    (bounds, { start, end }) => ({
      start: Math.min(bounds.start, offset + start),
      end: Math.max(bounds.end, offset + end),
    }),
    { start: Infinity, end: -Infinity },
  );
}

function reductionOf(
  capture: Capture,
  communicator: Communicator,
  inputs: readonly Capture[],
  { before, after, note }: WindowPart,
): Reduction {
  const { count } = capture;
  const memberOf = (process: Process, send: Capture | null): Member => {
    const receive = after?.process.id === process.id ? after : null;
    return {
      rank: process.rank,
      localRank: communicator.members.indexOf(process.rank),
      group: send ? 0 : 1,
      process,
      contributes: send !== null,
      send,
      receive,
      share: receive && { group: 0, inputs: inputs.length + 1, first: 0, count },
    };
  };
  const members = inputs.map((input) => memberOf(input.process, input));
  if (after && !members.some(({ receive }) => receive)) members.push(memberOf(after.process, null));
  return {
    key: reductionKey(capture),
    shape: 'reduce',
    capture,
    communicator,
    count,
    members,
    conflict: null,
    window: { before: before ? memberOf(before.process, before) : null, note: note ?? null },
  };
}
