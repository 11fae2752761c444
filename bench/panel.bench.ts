// How long a call of a busy job takes to reach a panel in a real VS Code.
import { DEFAULT_BUDGET_MIB } from '../extension/launch/job';
import { followInEditor, hostFigures, latencyFigure } from './editor/follow';
import type { Benchmark } from './measure';

const SECONDS = 20;

export const measure: Benchmark = async (scratch) => {
  const followed = await followInEditor(scratch, SECONDS, DEFAULT_BUDGET_MIB.sampled);
  return [latencyFigure(followed), ...hostFigures(followed)];
};
