import type { DebugProtocol } from '@vscode/debugprotocol';
import * as v from 'valibot';
import { isMpiOrOpenClSymbol } from '../../../../core/calls';
import { UserError } from '../../../../core/user-error';
import { baseName } from '../../../../core/wording';
import { isProbe } from '../../../../recording/debug-info/library-code';
import type { Debuggee } from '../debuggee';
import { EXCEPTION_FILTERS } from '../filters';
import type { Frame } from '../frame';
import { MAX_FRAMES, type Thread } from '../rank';
import { type Handlers, natural, withArguments } from './handler';

export const STACK_REQUESTS: Handlers = {
  threads: ({ ranks, notifier }) => ({
    threads: ranks
      .flatMap((rank) => notifier.shownThreads(rank))
      .map((thread) => ({ id: notifier.idOf(thread), name: thread.name })),
  }),

  stackTrace: withArguments(
    { threadId: natural, startFrame: v.nullish(natural, 0), levels: v.nullish(natural, 0) },
    async (debuggee, { threadId, startFrame, levels }) => {
      const thread = debuggee.thread(threadId);
      if (thread.rank.state !== 'stopped') {
        throw new UserError(`Rank ${thread.rank.number} is running.`, 'Pause it to see its stack.');
      }
      const frames = (await shownFrames(thread)).map((frame) => describeFrame(debuggee, frame));
      if ((await thread.frames()).length === MAX_FRAMES) {
        const name = `Only the innermost ${MAX_FRAMES} frames are shown`;
        frames.push({ id: 0, name, line: 0, column: 0, presentationHint: 'label' });
      }
      return {
        stackFrames: frames.slice(startFrame, levels > 0 ? startFrame + levels : undefined),
        totalFrames: frames.length,
      };
    },
  ),

  exceptionInfo: withArguments({ threadId: natural }, (debuggee, { threadId }) => {
    const { stop, rank } = debuggee.thread(threadId);
    const filter = EXCEPTION_FILTERS.find((one) => one.filter === stop?.filter);
    if (!stop || !filter) throw new UserError(`Rank ${rank.number} has not stopped on a finding.`, '');
    return { exceptionId: stop.signal ?? filter.label, description: stop.description, breakMode: 'always' };
  }),
};

/**
 * After a stop on a finding, the stack starts at the user's frame. The probe's frames are left out, except
 * the entry point.
 */
async function shownFrames(thread: Thread): Promise<Frame[]> {
  const first = thread.stop?.filter ? (await thread.userFrame()).level : 0;
  const frames = (await thread.frames()).slice(first);
  const shown = frames.filter(({ module, name }) => !isProbe(module) || isMpiOrOpenClSymbol(name));
  return shown.length > 0 ? shown : frames;
}

function describeFrame({ frames, client }: Debuggee, frame: Frame): DebugProtocol.StackFrame {
  const { location, isUserCode } = frame;
  // A library's sources are seldom installed, and the editor would try to open them.
  const shown = frame.inLibrary ? null : location;
  return {
    id: frames.of(frame.rank, frame),
    name: shown ? frame.name : `${frame.name} (${baseName(frame.module)})`,
    line: shown ? shown.line + client.lineShift : 0,
    column: shown ? client.firstColumn : 0,
    source: shown
      ? {
          name: baseName(shown.file),
          path: shown.file,
          presentationHint: isUserCode ? 'normal' : 'deemphasize',
        }
      : undefined,
    presentationHint: isUserCode ? 'normal' : 'subtle',
    instructionPointerReference: `0x${frame.address.toString(16)}`,
  };
}
