import type { Checks } from '../check';
import { checkMatchedCalls } from './matched-calls';
import { checkProbeReports } from './probe-reports';
import { checkUnfinished } from './unfinished';
import { checkWindowBounds } from './window-bounds';

export const MISUSE_CHECKS: Checks = {
  'arguments and handles': checkProbeReports,
  'window bounds': checkWindowBounds,
  'messages and collectives': checkMatchedCalls,
  'unfinished work': checkUnfinished,
};
