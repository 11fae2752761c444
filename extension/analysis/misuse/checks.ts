import type { Check } from '../check';
import { checkMatchedCalls } from './matched-calls';
import { checkProbeReports } from './probe-reports';
import { checkSignedness } from './signedness';
import { checkUnfinished } from './unfinished';
import { checkWindowBounds } from './window-bounds';

export const MISUSE_CHECKS: readonly Check[] = [
  checkProbeReports,
  checkWindowBounds,
  checkMatchedCalls,
  checkUnfinished,
  checkSignedness,
];
