import type { FeatureChecks } from '../../core/checks/check';
import { perLaunch } from '../../core/checks/per-launch';
import { checkAccumulates } from './findings/check-accumulates';
import { checkReductions } from './findings/check-reductions';

export const REDUCTION_CHECKS: FeatureChecks = {
  kinds: ['reduction-nan', 'reduction-overflow', 'reduction-wrong-result', 'reduction-ranks-disagree'],
  checks: perLaunch({ reductions: checkReductions, accumulates: checkAccumulates }),
};
