import type { FeatureChecks } from '../../core/checks/check';
import { perLaunch } from '../../core/checks/per-launch';
import { checkLauncher } from './launcher-mismatch';
import { checkObserved } from './not-observed';
import { checkPython } from './unknown-python';

export const JOB_CHECKS: FeatureChecks = {
  kinds: ['not-observed', 'launcher-mismatch'],
  checks: {
    'what was observed': checkObserved,
    'the launcher': checkLauncher,
    ...perLaunch({ 'the interpreter': checkPython }),
  },
};
