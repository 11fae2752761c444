import * as v from 'valibot';
import type { DebuggedStacks } from '../../../../core/debugging';
import type { CodeRules, StackFrame } from '../../../../core/source';
import { isProbe } from '../../../../recording/debug-info/library-code';
import { isOwnCode, NO_RULES } from '../../../../recording/debug-info/own-code';
import { mpiRoleOf } from '../../../../recording/mpi-files';
import type { Frame } from '../frame';
import { MAX_FRAMES, type Rank } from '../rank';
import { type Handlers, withArguments } from './handler';

const RULES = v.object({ own: v.array(v.string()), library: v.array(v.string()) });

export const ALL_STACKS_REQUESTS: Handlers = {
  'rankscope/stacks': withArguments(
    { code: v.optional(RULES) },
    async ({ controls }, { code = NO_RULES }) => {
      // A rank at the start barrier has not begun. One that ends meanwhile is left out.
      const reading = controls
        .filter(({ rank }) => rank.state !== 'held')
        .map((control) => control.whileHalted(() => stacksOf(control.rank, code)).catch(() => []));
      return { ranks: (await Promise.all(reading)).flat() };
    },
  ),
};

async function stacksOf(rank: Rank, rules: CodeRules): Promise<DebuggedStacks[]> {
  const threads: DebuggedStacks['threads'][number][] = [];
  // One at a time, since the first may make gdb read the rank's libraries.
  for (const thread of [...rank.threads.values()].filter(({ running }) => !running)) {
    const frames = await thread.frames();
    threads.push({
      isMain: thread.isMain,
      frames: frames.filter(({ module }) => !isProbe(module)).map((frame) => stackFrameOf(frame, rules)),
      cut: frames.length === MAX_FRAMES,
    });
  }
  return [{ rank: rank.number, host: rank.process.host, pid: rank.pid, threads }];
}

/** Frames without a line are told apart by name alone, so no offset is needed. */
function stackFrameOf({ name, module, location }: Frame, rules: CodeRules): StackFrame {
  const place = { function: name, file: location?.file ?? '', line: location?.line ?? 0 };
  return {
    caller: name.startsWith('0x') ? null : name,
    location,
    address: { module, buildId: '', offset: 0 },
    library: !isOwnCode(module, place, rules),
    mpi: mpiRoleOf(module),
  };
}
