import type { FeatureChecks } from '../../core/checks/check';
import { checkLauncher } from './launcher-mismatch';
import { checkObserved } from './not-observed';

export const JOB_CHECKS: FeatureChecks = {
  kinds: ['not-observed', 'launcher-mismatch'],
  checks: { 'what was observed': checkObserved, 'the launcher': checkLauncher },
};
