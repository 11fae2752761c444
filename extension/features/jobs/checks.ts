import type { Checks } from '../../core/checks/check';
import { checkLauncher } from './launcher-mismatch';
import { checkObserved } from './not-observed';

export const JOB_CHECKS: Checks = { 'what was observed': checkObserved, 'the launcher': checkLauncher };
