import type { Checks } from '../check';
import { checkLayouts } from './layout-mismatch';

export const LAYOUT_CHECKS: Checks = { 'buffer layouts': checkLayouts };
