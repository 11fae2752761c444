import type { JobDescription } from './job';
import type { Recording } from './recording';
import { UserError } from './user-error';

// A recording that `attach` has made holds stacks and no calls.

const ONLY_STACKS =
  'The job was started without RankScope, which took only its stacks: no call was counted, and nothing was checked.';

export function explainAttached({ attached }: JobDescription): string[] {
  return attached ? [ONLY_STACKS, ...attached.problems] : [];
}

/** For a listing that would be empty, as if the job had made no calls. */
export function withCalls(recording: Recording): Recording {
  if (!recording.snapshot.description.attached) return recording;
  throw new UserError(
    `${recording.directory} holds only the stacks of a job that was started without RankScope.`,
    '"rankscope stacks" shows them. For calls and messages, start the job with "rankscope run".',
  );
}
