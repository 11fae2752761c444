import type { Check } from '../check';

export const LAYOUT_CHECKS: readonly Check[] = [];
