import { perLaunch } from '../../core/checks/per-launch';
import { checkLayouts } from './layouts/layout-mismatch';
import { checkSignedness } from './signedness';
import type { Checks } from '../../core/checks/check';
import { checkMatchedCalls } from './matched-calls';
import { checkProbeReports } from './probe-reports';
import { checkUnfinished } from './unfinished';
import { checkWindowBounds } from './window-bounds';

export const MISUSE_CHECKS: Checks = perLaunch({
  'arguments and handles': checkProbeReports,
  'window bounds': checkWindowBounds,
  'messages and collectives': checkMatchedCalls,
  'unfinished work': checkUnfinished,
  'buffer layouts': checkLayouts,
  'signed and unsigned datatypes': checkSignedness,
});
