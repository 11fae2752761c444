import * as v from 'valibot';
import { UserError } from '../../core/user-error';

/** What the stack reader saw of a process that it was not allowed to trace. */
export const REFUSAL = v.object({
  tracerPid: v.number(),
  tracerName: v.string(),
  owner: v.number(),
  user: v.number(),
  dumpable: v.boolean(),
  yamaScope: v.number(),
});
type Refusal = v.InferOutput<typeof REFUSAL>;

const ROOT = 0;

export function isAnotherReader({ tracerName }: Refusal): boolean {
  return tracerName === 'rankscope-trace';
}

export function otherOwner(owner: number): UserError {
  return new UserError(`The job is another user's (uid ${owner}).`, 'Run RankScope as that user.');
}

/** The cause and its remedy. */
export function explainRefusal(refusal: Refusal): string {
  const { tracerPid, tracerName, owner, user, dumpable, yamaScope } = refusal;
  if (isAnotherReader(refusal)) return 'Another RankScope was reading the stack just then. Try again.';
  if (tracerPid !== 0) {
    return `A debugger is attached (${tracerName}, pid ${tracerPid}), and a process can have only one. Read the stack there, or detach it.`;
  }
  if (owner !== user && user !== ROOT) return otherOwner(owner).message;
  if (yamaScope > 2) {
    return 'This system forbids ptrace: kernel.yama.ptrace_scope is 3. An administrator has to lower it and reboot.';
  }
  if (yamaScope > 0 && user !== ROOT && dumpable) {
    const allowed = 'An administrator can allow it with "sysctl kernel.yama.ptrace_scope=0".';
    return yamaScope === 2
      ? `This system lets only root use ptrace: kernel.yama.ptrace_scope is 2. ${allowed}`
      : `This system lets a process trace only what it has started: kernel.yama.ptrace_scope is 1. ${allowed} ` +
          'Without that, the RankScope that starts a job reads its stacks in the editor, and when it stops it.';
  }
  if (!dumpable) {
    return (
      'The program is set-user-ID, has capabilities, or has made itself not dumpable, so only root may trace it. ' +
      'Run RankScope as root.'
    );
  }
  return (
    'This system refuses ptrace, as a container or a security policy may. Start the container with ' +
    '"--cap-add SYS_PTRACE", or run RankScope in the same container as the ranks.'
  );
}
