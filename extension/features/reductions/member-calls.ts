import type { CallSite } from '../../core/call-site';
import { namePaths } from '../../core/path-names';
import type { Recording } from '../../core/recording';
import { ownPathOf } from '../../core/sites';
import type { SourceLocation } from '../../core/source';
import { frameKey } from '../../core/stack';
import { variableNameOf } from '../../layout/variables/describe-buffer';
import { captureOf, type Member, type Reduction } from './reduction';

/** Where one rank made a reduction's call. */
export interface MemberCall {
  /** The innermost of the user's lines that not all ranks came through. */
  readonly location: SourceLocation | null;
  /** `swap.c:6`, `comm.c:5 from main.c:20`. */
  readonly place: string;
  /** The variable that holds its input. */
  readonly variable: string | null;
}

export async function inputVariableOf({ types }: Recording, { send }: Member): Promise<string | null> {
  return send && variableNameOf(types, send);
}

function sitesOf({ members }: Reduction): CallSite[] {
  return [...new Set(members.flatMap((member) => captureOf(member)?.site ?? []))];
}

export function hasSeveralLines(reduction: Reduction): boolean {
  return new Set(sitesOf(reduction).map(ownPathOf)).size > 1;
}

/** The calls of these members. Null if all ranks came through the same lines, which the heading then has. */
export async function memberCallsOf(
  recording: Recording,
  reduction: Reduction,
  members = reduction.members,
): Promise<(MemberCall | null)[] | null> {
  if (!hasSeveralLines(reduction)) return null;
  const sites = sitesOf(reduction);
  const names = namePaths(sites);
  const stacks = sites.map(({ stack }) => new Set(stack.map(frameKey)));
  const callOf = async (member: Member): Promise<MemberCall | null> => {
    const site = captureOf(member)?.site;
    if (!site) return null;
    const telling = site.stack.find(
      (frame) => frame.location && !frame.library && !stacks.every((keys) => keys.has(frameKey(frame))),
    );
    return {
      location: (telling ?? site).location,
      place: names.get(site.key) ?? '',
      variable: await inputVariableOf(recording, member),
    };
  };
  return Promise.all(members.map(callOf));
}
