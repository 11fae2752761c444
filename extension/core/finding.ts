import type { OneCall } from './one-call';
import type { SourceLocation } from './source';
import { describeStacks, type RankStack } from './stack';

/** A public name such as `deadlock`. Each feature lists its own in its `checks.ts`. */
export type FindingKind = string;

export type Severity = 'error' | 'warning' | 'info';

export interface Finding {
  readonly kind: FindingKind;
  readonly severity: Severity;
  /** The ranks at fault, not those that merely wait for them. */
  readonly ranks: readonly number[];
  /** The launches that it is about, where the job has several. It holds for each of them by itself. */
  readonly worlds?: readonly number[];
  readonly message: string;
  /** The first is where the finding is shown; the others are related. */
  readonly locations: readonly SourceLocation[];
  /** The findings that this one joins, by themselves: the consequence, and then its causes. */
  readonly parts?: readonly Finding[];
  /** The program or library that made the call, where that has no source line. */
  readonly module?: string;
  /** The `CallSite.key` of the call whose buffers show the fault. */
  readonly siteKey?: string;
  /** The one of that site's calls that the message is about. */
  readonly call?: OneCall & { readonly rank: number };
  /** How its ranks came to the call. */
  readonly stacks?: readonly RankStack[];
  /** Its ranks left the job early, and its message says where the others wait for them. */
  readonly explainsHang?: true;
  /** Its call reads or writes outside the memory that it was given, which explains much of what follows. */
  readonly overruns?: true;
  /** A crash that came inside an MPI call. */
  readonly insideMpi?: true;
  /** Lines to show under the message and the stacks, such as a build log. */
  readonly details?: readonly string[];
}

/** Names a finding for as long as it stands, though its counts and ranks may grow. */
export function keyOfFinding({ kind, locations, worlds, siteKey, message }: Finding): string {
  return JSON.stringify([kind, locations[0] ?? message.replace(/\d/g, ''), worlds, siteKey]);
}

/** All that a text shows under a finding's message. */
export function detailsOf({ stacks, details = [] }: Finding): string[] {
  return [...describeStacks(stacks), ...details];
}
