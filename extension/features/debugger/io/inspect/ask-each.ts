import { messageOf } from '../../../../core/user-error';
import type { RankAnswer, Scope } from '../../inspection/requests';
import type { Frame } from '../frame';
import type { Rank } from '../rank';

/** An error on one rank becomes that rank's result, and does not hide the other ranks' values. */
export function askEach<Answer>(
  ranks: readonly Rank[],
  scope: Scope | null,
  ask: (frame: Frame) => Promise<Answer>,
): Promise<RankAnswer<Answer>[]> {
  const askOne = async (rank: Rank): Promise<RankAnswer<Answer>> => {
    let frame: Frame | undefined;
    try {
      frame = (await frameIn(rank, scope)) ?? (await rank.userFrame());
      return { rank: rank.number, location: frame.location, answer: await ask(frame) };
    } catch (error) {
      return { rank: rank.number, location: frame?.location ?? null, error: messageOf(error).trim() };
    }
  };
  return Promise.all(ranks.map(askOne));
}

export async function scopeOf({ thread, name, level }: Frame): Promise<Scope> {
  const inner = (await thread.frames()).filter((other) => other.name === name && other.level < level);
  return { function: name, recursion: inner.length };
}

/** Undefined if the rank is not in that function. */
export async function frameIn(rank: Rank, scope: Scope | null): Promise<Frame | undefined> {
  const matches = scope ? (await rank.frames()).filter(({ name }) => name === scope.function) : [];
  return matches[scope?.recursion ?? 0] ?? matches.at(-1);
}
