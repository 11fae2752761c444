import * as v from 'valibot';
import { messageOf } from '../../../../core/user-error';
import type { InspectRequests, RankAnswer, Scope } from '../../inspection/requests';
import type { Frame } from '../frame';
import type { Rank } from '../rank';
import { type Handler, natural, withArguments } from '../requests/handler';
import { locateArray } from './locate-array';

const line = v.pipe(v.string(), v.regex(/^[^\n\r]*$/, 'An expression is one line'));
const QUESTION = {
  expression: line,
  scope: v.nullish(v.object({ function: v.string(), recursion: natural }), null),
};

export const INSPECT_REQUESTS: Readonly<Record<keyof InspectRequests, Handler>> = {
  'rankscope/scope': withArguments({ frameId: natural }, async (debuggee, { frameId }): Promise<Scope> => {
    const { rank, name, level } = debuggee.frame(frameId);
    const inner = (await rank.frames()).filter((other) => other.name === name && other.level < level);
    return { function: name, recursion: inner.length };
  }),

  'rankscope/evaluateOnRanks': withArguments(QUESTION, ({ stoppedRanks }, { expression, scope }) =>
    askEach(stoppedRanks, scope, (frame) => frame.evaluate(expression)),
  ),

  'rankscope/locateArray': withArguments(
    { ...QUESTION, count: v.optional(line), ranks: v.array(natural) },
    ({ stoppedRanks }, question) => {
      const wanted = new Set(question.ranks);
      const ranks = stoppedRanks.filter(({ number }) => wanted.has(number));
      return askEach(ranks, question.scope, (frame) => locateArray(frame, question));
    },
  ),
};

/** An error on one rank becomes that rank's result, and does not hide the other ranks' values. */
async function askEach<Answer>(
  ranks: readonly Rank[],
  scope: Scope | null,
  ask: (frame: Frame) => Promise<Answer>,
): Promise<{ ranks: RankAnswer<Answer>[] }> {
  const askOne = async (rank: Rank): Promise<RankAnswer<Answer>> => {
    let frame: Frame | undefined;
    try {
      frame = await frameIn(rank, scope);
      return { rank: rank.number, location: frame.location, answer: await ask(frame) };
    } catch (error) {
      return { rank: rank.number, location: frame?.location ?? null, error: messageOf(error).trim() };
    }
  };
  return { ranks: await Promise.all(ranks.map(askOne)) };
}

async function frameIn(rank: Rank, scope: Scope | null): Promise<Frame> {
  const matches = scope ? (await rank.frames()).filter(({ name }) => name === scope.function) : [];
  return matches[scope?.recursion ?? 0] ?? matches.at(-1) ?? rank.userFrame();
}
