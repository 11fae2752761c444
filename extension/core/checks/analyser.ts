import { groupBy } from '../collections';
import type { FindingKind, Severity } from '../finding';
import { Pacer } from '../pacer';
import type { Recording } from '../recording';
import { messageOf, UserError } from '../user-error';
import { withCausesJoined } from './causes';
import type { Check, CheckOptions, CheckResult, FeatureChecks } from './check';
import { withoutConsequences } from './consequences';
import { withLaunchesNamed } from './per-launch';

const SEVERITIES: readonly Severity[] = ['error', 'warning', 'info'];
/** After a stop, each remaining check still has this long, so that a slow one does not hide a crash. */
const AFTER_STOP_MS = 200;
/** How long a stopped check has to return what it has found. */
const HAND_IN_MS = 1000;
const NOTHING: CheckResult = { findings: [], unchecked: [] };

export interface Analysis extends CheckResult {
  /** The subjects of the checks that failed or were stopped. `unchecked` begins with a sentence on each. */
  readonly unfinished: readonly string[];
  /** Every kind that the checks can report, found or not. */
  readonly kinds: readonly FindingKind[];
}

export interface AnalysisOptions extends Pick<CheckOptions, 'mayWait'> {
  readonly signal?: AbortSignal;
  /** Called with what is being done, such as "Checking reductions: 40%". */
  readonly onProgress?: (text: string) => void;
}

/** Gives every check's result for the recording's current snapshot, worst first. Never rejects. */
export type Analyser = (options?: AnalysisOptions) => Promise<Analysis>;

export function createAnalyser(recording: Recording, features: readonly FeatureChecks[]): Analyser {
  const kinds = features.flatMap((feature) => feature.kinds);
  const checks = features.flatMap((feature) => Object.entries(feature.checks));
  const runs = new Map<string, ReturnType<Check>>();
  return async ({ signal, onProgress, mayWait } = {}) => {
    const results: CheckResult[] = [];
    const failures = new Map<string, string>();
    const stopped: string[] = [];
    const pacer = new Pacer();
    for (const [subject, check] of checks) {
      onProgress?.(`Checking ${subject}`);
      const limit = limitOf(signal);
      // One that fails or is stopped starts afresh next time, since its state may be half changed.
      const known = runs.get(subject);
      runs.delete(subject);
      try {
        const run = known ?? check(recording);
        const result = run({
          signal: limit.signal,
          mayWait,
          onProgress: (fraction) => onProgress?.(`Checking ${subject}: ${Math.floor(100 * fraction)}%`),
        });
        const found = await Promise.race([result, limit.overdue]);
        const unlisted = found.findings.find(({ kind }) => !kinds.includes(kind));
        if (unlisted) throw new Error(`no feature lists the kind ${unlisted.kind}`);
        results.push(found);
        if (limit.signal.aborted) stopped.push(subject);
        else runs.set(subject, run);
      } catch (error) {
        failures.set(
          subject,
          error instanceof UserError ? error.message : `Internal error: ${messageOf(error)}`,
        );
      }
      limit.release();
      if (pacer.due) await pacer.rest();
    }
    const byLaunch = groupBy(
      results.flatMap(({ findings }) => findings),
      ({ worlds }) => worlds?.[0],
    );
    return {
      findings: withLaunchesNamed(
        [...byLaunch.values()].map(withoutConsequences).flatMap(withCausesJoined),
        recording.snapshot,
      ).sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity)),
      unchecked: [
        ...[...failures].map(
          ([subject, cause]) => `The check of ${subject} failed, so its findings are missing. ${cause}`,
        ),
        ...stopped.map((subject) => `The check of ${subject} was stopped before its end.`),
        ...results.flatMap(({ unchecked }) => unchecked),
      ],
      omissions: results.flatMap(({ omissions = [] }) => omissions),
      unfinished: [...failures.keys(), ...stopped],
      kinds,
    };
  };
}

/** One check's own signal to stop, and the empty result that stands in if it does not obey. */
function limitOf(stop?: AbortSignal): {
  signal: AbortSignal;
  overdue: Promise<CheckResult>;
  release(): void;
} {
  const own = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const abort = (): void => own.abort();
  const overdue = new Promise<CheckResult>((resolve) => {
    own.signal.addEventListener('abort', () => (timer = setTimeout(resolve, HAND_IN_MS, NOTHING)));
  });
  if (stop?.aborted) timer = setTimeout(abort, AFTER_STOP_MS);
  stop?.addEventListener('abort', abort);
  const release = (): void => {
    clearTimeout(timer);
    stop?.removeEventListener('abort', abort);
  };
  return { signal: own.signal, overdue, release };
}
