import type { Checks } from '../check';
import { checkSignedness } from '../misuse/signedness';
import { checkLayouts } from './layout-mismatch';

export const LAYOUT_CHECKS: Checks = {
  'buffer layouts': checkLayouts,
  'signed and unsigned datatypes': checkSignedness,
};
