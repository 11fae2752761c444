import { perLaunch } from '../../core/checks/per-launch';
import type { Checks } from '../../core/checks/check';
import { checkReductions } from './findings/check-reductions';

export const REDUCTION_CHECKS: Checks = perLaunch({ reductions: checkReductions });
