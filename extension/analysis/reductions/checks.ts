import type { Check } from '../check';

export const REDUCTION_CHECKS: readonly Check[] = [];
