import type { Checks } from '../check';
import { checkReductions } from './check-reductions';

export const REDUCTION_CHECKS: Checks = { reductions: checkReductions };
