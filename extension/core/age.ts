import type { JobSnapshot } from './job';

/** The whole seconds since a time of the job. Undefined once the job has ended, when all of it is history. */
export function ageOf({ phase, description }: JobSnapshot, time: number): number | undefined {
  if (phase !== 'running') return undefined;
  return Math.max(0, Math.floor((Date.now() - Date.parse(description.startedAt)) / 1000 - time));
}

/** `12 s old`, `5 min old`, `3 h old`. */
export function formatAge(seconds: number): string {
  if (seconds < 120) return `${seconds} s old`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min old` : `${Math.floor(seconds / 3600)} h old`;
}
