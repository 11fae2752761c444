import type { Check } from '../check';
import { checkReductions } from './check-reductions';

export const REDUCTION_CHECKS: readonly Check[] = [checkReductions];
