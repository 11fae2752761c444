import * as v from 'valibot';
import type { StepKind } from '../step';
import { type Handler, type Handlers, natural, parseArguments, withArguments } from './handler';

const FOCUS = v.variant('kind', [
  v.object({ kind: v.picklist(['all', 'one']) }),
  v.object({ kind: v.literal('set'), name: v.optional(v.string()), ranks: v.array(natural) }),
]);

const ON_THREAD = { threadId: natural, singleThread: v.nullish(v.boolean(), false) };

function resuming(how: StepKind | 'continue'): Handler {
  return withArguments(ON_THREAD, (debuggee, args) => {
    const allThreadsContinued = debuggee.resume(how, debuggee.thread(args.threadId), args.singleThread);
    return how === 'continue' ? { allThreadsContinued } : undefined;
  });
}

export const CONTROL_REQUESTS: Handlers = {
  continue: resuming('continue'),
  next: resuming('next'),
  stepIn: resuming('step'),
  stepOut: resuming('finish'),
  pause: withArguments(ON_THREAD, (debuggee, { threadId, singleThread }) =>
    debuggee.pause(debuggee.thread(threadId).rank, singleThread),
  ),

  'rankscope/status': ({ status }) => status,

  'rankscope/setFocus'(debuggee, args) {
    debuggee.setFocus(parseArguments(FOCUS, args));
    return debuggee.status;
  },

  'rankscope/reveal': withArguments({ rank: natural }, (debuggee, { rank }) => {
    debuggee.notifier.reveal(debuggee.stoppedRank(rank));
    return debuggee.status;
  }),

  'rankscope/showThreads': withArguments({ show: v.boolean() }, (debuggee, { show }) => {
    debuggee.notifier.setShowThreads(show, debuggee.ranks);
    debuggee.statusChanged();
    return debuggee.status;
  }),
};
