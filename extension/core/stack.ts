import type { CallSite } from './call-site';
import { groupBy } from './collections';
import { nameRanks, sortedRanks } from './rank-set';
import type { CodeAddress, SourceLocation, StackFrame } from './source';
import { baseName, formatAddress, formatLocation, shortName } from './wording';

export type { StackFrame };

const MAX_LINES_SHOWN = 24;
const MAX_STACKS_SHOWN = 4;

/** A stack that some ranks have in common. */
export interface RankStack {
  readonly ranks: readonly number[];
  /** Innermost first. */
  readonly frames: readonly StackFrame[];
  /** Absent for the main thread. */
  readonly thread?: number;
  /** Its outer frames are missing. */
  readonly cut?: true;
}

export interface RankCall {
  readonly rank: number;
  readonly site: CallSite | null | undefined;
}

/** One line of a stack as it is shown: a frame of the user's, or a run of frames in one library. */
export interface FoldedFrame {
  /** `solver.c:9 in step`, `VecNorm (libpetsc.so.3, 2 frames down to VecNorm_MPI)`. */
  readonly text: string;
  /** The function; of a run, the one through which the library was entered. */
  readonly name: string | null;
  /** Of a frame of the user's. */
  readonly location: SourceLocation | null;
  readonly library: boolean;
}

/** The same for two frames that show the same place. */
export function frameKey({ location, address }: StackFrame): string {
  return location ? `${location.file}:${location.line}` : `${address?.module ?? ''}+${address?.offset ?? 0}`;
}

/** Makes one stack of those that are alike, in the order of each one's first. */
export function mergeStacks(stacks: readonly RankStack[]): RankStack[] {
  const keys = new Map(stacks.map(({ frames }) => [frames, '']));
  for (const frames of keys.keys()) keys.set(frames, frames.map(frameKey).join('\n'));
  const alike = groupBy(stacks, ({ frames, thread }) => `${thread ?? ''} ${keys.get(frames) ?? ''}`);
  return [...alike.values()].map((same) => ({
    ...same[0],
    ranks: sortedRanks(same.flatMap(({ ranks }) => ranks)),
  }));
}

/** How these ranks came to their calls, for `Finding.stacks`. */
export function stacksOf(calls: readonly RankCall[]): RankStack[] {
  return mergeStacks(
    calls.flatMap(({ rank, site }) =>
      site?.stack.length ? [{ ranks: [rank], frames: site.stack, ...(site.cut && { cut: true }) }] : [],
    ),
  );
}

/** `solver.c:9 in step`. */
export function describeFrame({ location, caller, address }: StackFrame): string {
  const place = location ? formatLocation(location) : address && formatAddress(address);
  return [place, caller && shortName(caller)].filter(Boolean).join(' in ');
}

/** The file or Python package that a library's frame belongs to. */
export function libraryOf({ address, location }: StackFrame): string {
  if (address) return packageOfExtension(address) ?? baseName(address.module);
  const file = location?.file ?? '';
  if (file.startsWith('<frozen importlib')) return 'importlib';
  return /-packages\/([^/]+)/.exec(file)?.[1] ?? baseName(file);
}

/** `mpi4py`, whose compiled part is called `MPI.cpython-311-x86_64-linux-gnu.so`. */
function packageOfExtension({ module }: CodeAddress): string | undefined {
  return /-packages\/(\w+)\/.*\.(cpython-[\w-]+|abi3)\.so$/.exec(module)?.[1];
}

/** Each frame of the user's by itself, and each run of frames in one library together. */
export function runsOf(frames: readonly StackFrame[]): [StackFrame, ...StackFrame[]][] {
  const runs: [StackFrame, ...StackFrame[]][] = [];
  for (const frame of frames) {
    const run = runs.at(-1);
    if (frame.library && run?.[0].library && libraryOf(run[0]) === libraryOf(frame)) run.push(frame);
    else runs.push([frame]);
  }
  return runs;
}

export function foldStack(frames: readonly StackFrame[]): FoldedFrame[] {
  const lines: (FoldedFrame & { times: number })[] = [];
  for (const run of runsOf(frames)) {
    const [{ library, location }] = run;
    const text = library ? describeRun(run) : describeFrame(run[0]);
    const last = lines.at(-1);
    if (last?.text === text) last.times++;
    else
      lines.push({
        text,
        name: namesOf(run).at(-1) ?? null,
        location: library ? null : location,
        library,
        times: 1,
      });
  }
  return lines.map(({ times, ...line }) => ({
    ...line,
    text: times > 1 ? `${line.text} (${times} times)` : line.text,
  }));
}

function namesOf(frames: readonly StackFrame[]): string[] {
  return frames.flatMap(({ caller }) => shortName(caller ?? '') || []);
}

/** Named by the function through which the library was entered. */
function describeRun(run: readonly [StackFrame, ...StackFrame[]]): string {
  const names = namesOf(run);
  const [deepest, entry] = [names[0], names.at(-1)];
  const depth = `${run.length} frames${deepest === entry ? '' : ` down to ${deepest ?? ''}`}`;
  if (run.length > 1)
    return entry ? `${entry} (${libraryOf(run[0])}, ${depth})` : `${libraryOf(run[0])} (${depth})`;
  const [{ location, address }] = run;
  const place = location ? formatLocation(location) : address ? formatAddress(address) : '';
  const inPackage = entry && address && packageOfExtension(address);
  if (inPackage) return `${entry} (${inPackage})`;
  return entry && place ? `${entry} (${place})` : (entry ?? place);
}

/** Indented lines, innermost first. */
export function describeStack({ frames, cut }: Pick<RankStack, 'frames' | 'cut'>): string[] {
  const lines = foldStack(frames).map(({ text }) => `  ${text}`);
  return cut || lines.length > MAX_LINES_SHOWN ? [...lines.slice(0, MAX_LINES_SHOWN), '  …'] : lines;
}

/** The stacks that say more than a line, which a finding's message has already. */
export function tellingStacks(stacks: readonly RankStack[] = []): readonly RankStack[] {
  return stacks.some(({ frames }) => frames.length > 1) ? stacks.slice(0, MAX_STACKS_SHOWN) : [];
}

/** `Stack of ranks 0–3`; just `Stack` for the only one. */
export function titleOfStack({ ranks }: RankStack, among: readonly RankStack[]): string {
  return among.length > 1 ? `Stack of ${nameRanks(ranks)}` : 'Stack';
}

export function describeStacks(stacks: readonly RankStack[] = []): string[] {
  const shown = tellingStacks(stacks);
  const rest = shown.length > 0 ? stacks.length - shown.length : 0;
  return [
    ...shown.flatMap((stack) => [
      `${titleOfStack(stack, stacks)}, innermost first:`,
      ...describeStack(stack),
    ]),
    ...(rest > 0 ? [`… and ${rest} more; --json has all stacks.`] : []),
  ];
}

export function framesToJson(frames: readonly StackFrame[]): object[] {
  return frames.map(({ caller, location, address, library }) => ({
    function: caller,
    location,
    library,
    address: address && !location ? formatAddress(address) : undefined,
  }));
}

export function stackToJson({ ranks, frames, thread, cut }: RankStack): object {
  return { ranks, frames: framesToJson(frames), thread, cut };
}
