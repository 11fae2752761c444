import { callOf } from '../../core/calls';
import { LEFT_ON_DEVICE } from '../../core/capture';
import { nameRanks } from '../../core/rank-set';
import type { Recording } from '../../core/recording';
import { countOf, formatCount } from '../../core/wording';
import { isCut, lacksInput, lacksResult, ranksLeftOnDevice, type Member, type Reduction } from './reduction';

export type MemberState =
  | 'done'
  /** The rank is inside the call, or its request is pending. */
  | 'waiting'
  /** The rank has certainly not made the call. */
  | 'absent'
  /** The rank made the call, but sampling did not keep its input or its result. */
  | 'thinned'
  /** It is not known whether the rank made the call. */
  | 'unknown';

export type Status = 'complete' | 'cut' | 'thinned' | 'in-progress' | 'mismatched';

export interface Progress {
  readonly status: Status;
  /** In the order of the members. */
  readonly memberStates: readonly MemberState[];
  /** What is missing and why, in sentences. Empty when complete. */
  readonly notes: readonly string[];
}

/**
 * Sequence numbers this close belong to one series. A persistent request numbers its starts in a range of its own.
 */
const SEQUENCE_RUN = 2 ** 31;

export async function progressOf(recording: Recording, reduction: Reduction): Promise<Progress> {
  const { members, conflict, window } = reduction;
  if (window) {
    const notes = [window.note ?? [], isCut(reduction) ? describeCut(reduction) : []].flat();
    return { status: isCut(reduction) ? 'cut' : 'complete', memberStates: members.map(() => 'done'), notes };
  }
  const waiting = new Set(members.filter((member) => isWaiting(member, reduction)));
  const memberStates: MemberState[] = [];
  for (const member of members) {
    if (lacksInput(member)) memberStates.push(await whyNoInput(recording, reduction, member, waiting));
    else if (waiting.has(member)) memberStates.push('waiting');
    else memberStates.push(lacksResult(member) ? whyNoResult(member) : 'done');
  }
  const ranks = (wanted: MemberState): string =>
    nameRanks(members.filter((_, index) => memberStates[index] === wanted).map(({ rank }) => rank));
  const live = recording.snapshot.phase === 'running';
  const sentences: [MemberState, string][] = [
    ['absent', `${live ? 'Not yet arrived' : 'Never arrived'}: ${ranks('absent')}.`],
    ['waiting', `${live ? 'Waiting' : 'Still waiting when the job ended'}: ${ranks('waiting')}.`],
    ['thinned', `Sampling did not keep all of this call on ${ranks('thinned')}.`],
    ['unknown', `The recording does not tell how far this call got on ${ranks('unknown')}.`],
  ];
  const notes = sentences.filter(([kind]) => memberStates.includes(kind)).map(([, sentence]) => sentence);
  if (isCut(reduction)) notes.push(describeCut(reduction));
  if (conflict) notes.unshift(`The ranks disagree on ${conflict}, so MPI defines no result.`);
  return { status: statusOf(reduction, memberStates), memberStates, notes };
}

function statusOf(reduction: Reduction, memberStates: readonly MemberState[]): Status {
  if (reduction.conflict) return 'mismatched';
  if (memberStates.includes('absent') || memberStates.includes('waiting')) return 'in-progress';
  if (memberStates.some((each) => each !== 'done')) return 'thinned';
  return isCut(reduction) ? 'cut' : 'complete';
}

function describeCut({ members, count, capture }: Reduction): string {
  const left = ranksLeftOnDevice(members);
  if (left.length > 0) return `Values are missing on ${nameRanks(left)}: ${LEFT_ON_DEVICE}.`;
  const sizes = members.map(({ send }) => send?.capturedSize ?? Infinity);
  const kept = Math.floor(sizes.reduce((a, b) => Math.min(a, b)) / Math.max(1, capture.datatype.size));
  return kept < count
    ? `Only the first ${formatCount(kept)} of ${countOf(count, 'element')} were kept on every rank.`
    : 'Only the start of some results was kept.';
}

function isWaiting({ process, send, receive }: Member, { communicator, capture }: Reduction): boolean {
  if (!process || receive) return false;
  const inside = process.currentCalls.some(
    (call) => call.communicator?.id === communicator.id && call.sequence === capture.sequence,
  );
  return (
    inside ||
    process.pendingRequests.some(({ site, since }) => site.key === send?.site.key && since === send.time)
  );
}

/** If the rank dropped no call, a missing result was never delivered or has not been read yet. */
function whyNoResult({ process }: Member): MemberState {
  return process && process.dropped > 0 ? 'thinned' : 'unknown';
}

async function whyNoInput(
  recording: Recording,
  reduction: Reduction,
  member: Member,
  waiting: ReadonlySet<Member>,
): Promise<MemberState> {
  const { process, group, localRank } = member;
  const { members, communicator, capture, shape } = reduction;
  if (!process || process.state === 'unknown') return 'unknown';
  const used = members.some(
    ({ receive, share }) => receive && share?.group === group && localRank < share.inputs && share.count > 0,
  );
  if (used || member.receive || waiting.has(member)) return process.dropped > 0 ? 'thinned' : 'unknown';
  if (process.dropped === 0) return 'absent';
  if (waiting.size === 0) return 'thinned';
  const sequences = { from: capture.sequence + 1, to: capture.sequence + SEQUENCE_RUN };
  const later = await recording.captures({ processes: [process.id], communicator, sequences, limit: 0 });
  if (later.total > 0) return 'thinned';
  // No rank can leave these collectives before all have entered, so a rank that is not inside has not arrived yet.
  const needsAllRanks =
    callOf(capture.site).form === 'blocking' && (shape === 'allreduce' || shape === 'reduce_scatter_block');
  return needsAllRanks ? 'absent' : 'unknown';
}
