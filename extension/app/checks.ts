import type { FeatureChecks } from '../core/checks/check';
import { HANG_CHECKS } from '../features/hangs';
import { JOB_CHECKS } from '../features/jobs';
import { MISUSE_CHECKS } from '../features/misuse';
import { OPENCL_CHECKS } from '../features/opencl';
import { RACE_CHECKS } from '../features/races';
import { REDUCTION_CHECKS } from '../features/reductions';

/** Every feature's checks, in the order in which they run. */
export const CHECKS: readonly FeatureChecks[] = [
  JOB_CHECKS,
  MISUSE_CHECKS,
  RACE_CHECKS,
  HANG_CHECKS,
  REDUCTION_CHECKS,
  OPENCL_CHECKS,
];
