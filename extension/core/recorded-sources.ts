import { baseName, listSome } from './wording';

/** A source file as the job had it. */
export interface RecordedSource {
  /** From `hashLines`. */
  readonly lines: number[];
  /** It was saved after the program was built. */
  readonly newerThanProgram: boolean;
}

export interface RecordedSources {
  /** The user's files that the job's stacks lead through. */
  readonly files: ReadonlySet<string>;
  /** Undefined if the file was not noted in time, and is now gone or younger than the job. */
  get(file: string): Promise<RecordedSource | undefined>;
}

/** `unknown`: it may have changed, but the recording cannot tell where. */
export type SourceState = 'same' | 'changed' | 'unknown' | 'newer-than-program';

export function stateOfSource(recorded: RecordedSource | undefined, lines: readonly number[]): SourceState {
  if (!recorded) return 'unknown';
  if (recorded.lines.join() !== lines.join()) return 'changed';
  return recorded.newerThanProgram ? 'newer-than-program' : 'same';
}

const NOTICES = {
  changed: (files: string) => `Changed since this run: ${files}. Line numbers are those of the run.`,
  unknown: (files: string) => `Newer than this run: ${files}. Line numbers may no longer fit.`,
  'newer-than-program': (files: string) =>
    `Newer than the program that ran: ${files}. Line numbers may not fit.`,
};

/** A sentence for the files in this state, if there are any. */
export function describeSources(
  states: readonly (readonly [string, SourceState])[],
  state: keyof typeof NOTICES,
): string[] {
  const files = states.flatMap(([file, its]) => (its === state ? baseName(file) : []));
  return files.length > 0 ? [NOTICES[state](listSome(files))] : [];
}
