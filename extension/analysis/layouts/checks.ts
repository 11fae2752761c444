import type { Check } from '../check';
import { checkLayouts } from './layout-mismatch';

export const LAYOUT_CHECKS: readonly Check[] = [checkLayouts];
