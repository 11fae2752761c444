import type { Severity } from '../model/finding';
import { Pacer } from '../model/pacer';
import type { Recording } from '../model/recording';
import type { Check, CheckResult } from './check';
import { withoutConsequences } from './consequences';
import { HANG_CHECKS } from './hangs/checks';
import { checkLauncher } from './launcher-mismatch';
import { LAYOUT_CHECKS } from './layouts/checks';
import { MISUSE_CHECKS } from './misuse/checks';
import { checkObserved } from './not-observed';
import { OPENCL_CHECKS } from './opencl/checks';
import { REDUCTION_CHECKS } from './reductions/checks';

const CHECKS: readonly Check[] = [
  checkObserved,
  checkLauncher,
  ...MISUSE_CHECKS,
  ...HANG_CHECKS,
  ...LAYOUT_CHECKS,
  ...REDUCTION_CHECKS,
  ...OPENCL_CHECKS,
];
const SEVERITIES: readonly Severity[] = ['error', 'warning', 'info'];

/** Gives every check's result for the recording's current snapshot, worst first. */
export type Analyser = () => Promise<CheckResult>;

export function createAnalyser(recording: Recording): Analyser {
  const runs = CHECKS.map((check) => check(recording));
  return async () => {
    const results: CheckResult[] = [];
    const pacer = new Pacer();
    for (const run of runs) {
      results.push(await run());
      if (pacer.due) await pacer.rest();
    }
    return {
      findings: withoutConsequences(results.flatMap(({ findings }) => findings)).sort(
        (a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity),
      ),
      unchecked: results.flatMap(({ unchecked }) => unchecked),
    };
  };
}
