import * as v from 'valibot';
import type { InspectRequests } from '../../inspection/requests';
import { refuseAssignments } from '../assignments';
import { type Handler, natural, withArguments } from '../requests/handler';
import { askEach, scopeOf } from './ask-each';
import { compareContents } from './compare-contents';
import { locateArray } from './locate-array';

const line = v.pipe(v.string(), v.regex(/^[^\n\r]*$/, 'An expression is one line'));
const QUESTION = {
  expression: line,
  scope: v.nullish(v.object({ function: v.string(), recursion: natural }), null),
};
const ARRAY_QUESTION = { ...QUESTION, count: v.optional(line) };

export const INSPECT_REQUESTS: Readonly<Record<keyof InspectRequests, Handler>> = {
  'rankscope/scope': withArguments({ frameId: natural }, (debuggee, { frameId }) =>
    scopeOf(debuggee.frame(frameId)),
  ),

  'rankscope/evaluateOnRanks': withArguments(QUESTION, async ({ stoppedRanks }, { expression, scope }) => ({
    ranks: await askEach(stoppedRanks, scope, async (frame) => {
      await refuseAssignments(frame, expression);
      return frame.evaluate(expression);
    }),
  })),

  'rankscope/compare': withArguments(ARRAY_QUESTION, ({ stoppedRanks }, question, context) =>
    compareContents(stoppedRanks, question, context),
  ),

  'rankscope/locateArray': withArguments(
    { ...ARRAY_QUESTION, ranks: v.array(natural) },
    async ({ stoppedRanks }, question) => {
      const wanted = new Set(question.ranks);
      const ranks = stoppedRanks.filter(({ number }) => wanted.has(number));
      return { ranks: await askEach(ranks, question.scope, (frame) => locateArray(frame, question)) };
    },
  ),
};
