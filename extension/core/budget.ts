import type { JobSnapshot } from './job';
import { nameProcesses } from './launches';
import { countOf, formatBytes } from './wording';

/** How a recording's disk budget stands, in bytes. */
export interface Budget {
  readonly limit: number;
  readonly used: number;
  readonly metadata: number;
  /** Processes for which there was no room. */
  readonly unrecorded: number;
}

export const RAISE_BUDGET = 'Raise it with "--budget", or the setting rankscope.diskBudgetMiB.';

export function explainUnrecorded(budget: Budget | null): string[] {
  if (!budget?.unrecorded) return [];
  return [
    `${countOf(budget.unrecorded, 'process', 'processes')} ran unrecorded: each needs about 0.5 MiB, and the disk ` +
      `budget of ${formatBytes(budget.limit)} was spent. ${RAISE_BUDGET}`,
  ];
}

/** Says how much history was removed to stay within the budget. */
export function describeEvictions({ processes }: JobSnapshot): string[] {
  const affected = processes.filter(({ evicted }) => evicted);
  if (affected.length === 0) return [];
  const calls = affected.reduce((sum, { evicted = 0 }) => sum + evicted, 0);
  return [
    `The disk budget had no room for the history of ${countOf(calls, 'call')} on ${nameProcesses(affected)}, ` +
      `between the first and the newest. They are still counted. ${RAISE_BUDGET}`,
  ];
}
