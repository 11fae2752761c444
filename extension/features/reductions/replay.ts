import * as v from 'valibot';
import { memoized } from '../../core/collections';
import type { Process } from '../../core/job';
import type { Layout } from '../../core/layout';
import type { Recording } from '../../core/recording';
import { viewOf } from '../../layout/scalars';
import { decode, type Value } from '../../layout/values';
import { formatCell, halfDigitsAgree, valuesAgree } from './cell-values';
import { Operation, type Verdict } from './reducers/operation';
import type { ReducerState } from './reducers/reducer';
import type { Member, Reduction } from './reduction';

const REPLAY = v.object({
  communicator: v.string(),
  sequence: v.number(),
  failed: v.boolean(),
  steps: v.array(
    v.object({ inputs: v.number(), checksum: v.number(), bytes: v.pipe(v.string(), v.regex(/^[\da-f]*$/)) }),
  ),
});
type Replay = v.InferOutput<typeof REPLAY>;

/** The packed results of the user-defined operator, by the number of inputs reduced so far. */
type Steps = ReadonlyMap<number, string>;

/** The results that the probe got by running a user-defined operator on copies of the inputs, if replay was on. */
export async function replayOf(
  recording: Recording,
  { members, communicator, capture }: Reduction,
  layout: Layout,
): Promise<{ createOperation: ((cell: number, group: number) => Operation) | null; replayFailed: boolean }> {
  const replays = members.flatMap(({ process, share }) => {
    const replay = process && replaysOf(process).get(`${communicator.id} ${capture.sequence}`);
    return replay && share ? [{ ...replay, group: share.group }] : [];
  });
  const groups: Steps[] = [];
  for (const group of replays.length > 0 ? [0, 1] : []) {
    const checksums = await checksumsOf(
      recording,
      members.filter((member) => member.group === group),
    );
    const steps = replays.flatMap((replay) => (replay.group === group ? replay.steps : []));
    const verified = steps.filter(({ inputs, checksum }) => checksums[inputs - 1] === checksum);
    groups.push(new Map(verified.map(({ inputs, bytes }) => [inputs, bytes])));
  }
  const usable = groups.some(({ size }) => size > 0);
  return {
    createOperation: usable ? (cell, group) => new Replayed(layout, cell, groups[group] ?? new Map()) : null,
    replayFailed: replays.some(({ failed }) => failed),
  };
}

const replaysOf = memoized(({ metadata }: Process) => {
  const replays = new Map<string, Replay>();
  for (const record of metadata.about('reduction.replay')) {
    const parsed = v.safeParse(REPLAY, record);
    if (parsed.success) replays.set(`${parsed.output.communicator} ${parsed.output.sequence}`, parsed.output);
  }
  return replays;
});

/** The running FNV-1a checksum after each input, as the probe computes it. */
async function checksumsOf(recording: Recording, sources: readonly Member[]): Promise<number[]> {
  const checksums: number[] = [];
  let hash = 2166136261;
  for (const { send } of sources) {
    const bytes = send && (await recording.payload(send));
    if (!bytes) break;
    for (const byte of bytes) hash = Math.imul(hash ^ byte, 16777619) >>> 0;
    checksums.push(hash);
  }
  return checksums;
}

/** An operation that computes nothing: it looks up the probe's result for the number of inputs accepted. */
class Replayed extends Operation {
  constructor(
    private readonly layout: Layout,
    private readonly cell: number,
    private readonly steps: Steps,
  ) {
    super('replay');
  }

  override isKnown(): boolean {
    return this.steps.has(this.count);
  }

  judge(result: Value): Verdict {
    return valuesAgree(this.layout, result, this.result(), halfDigitsAgree) ? 'right' : 'differs';
  }

  protected take(): void {
    // The probe has already reduced this input.
  }

  protected join(): void {
    throw new TypeError('A replay holds folds from the first rank on, so it cannot be combined.');
  }

  protected result(): Value {
    const digits = 2 * this.layout.size;
    const hex = this.steps.get(this.count)?.slice(this.cell * digits, (this.cell + 1) * digits) ?? '';
    return decode(this.layout, viewOf(Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16))));
  }

  protected details(): ReducerState {
    return { value: formatCell(this.layout, this.result()) ?? '?' };
  }
}
