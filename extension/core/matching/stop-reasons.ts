import type { EndReason } from '../events';

/** The most unmatched operations that are kept in memory. */
export const MAX_BACKLOG = 1_000_000;

/** Why the matching of a rank's messages stopped before the end of the job. */
export type StopReason = EndReason | 'backlog' | 'cancelled';

export const STOP_CAUSES: Record<StopReason, string> = {
  busy: 'calls came too fast to keep ("--capture full" keeps them all)',
  threads: 'a second thread communicated',
  failure: 'a call failed or had an invalid argument',
  matchedProbes: 'a message taken by a matched probe was received out of turn',
  callback: 'a callback communicated',
  unfollowed: 'it used a call or a request that RankScope cannot follow',
  lost: 'part of the history is gone',
  backlog: 'a million operations were left unmatched',
  cancelled: 'an operation was cancelled after it seemed matched',
};
