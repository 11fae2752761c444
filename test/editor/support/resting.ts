import { compile } from '../../support/programs';

/** The environment in which Open MPI's ranks sleep while they wait. Every job that the editor starts has it. */
export const resting = () => ({
  LD_PRELOAD: compile('editor/rest.c', undefined, ['-g0', '-shared', '-fPIC']),
});

/** For a job of very many calls, each of which would wait for a sleeper. */
export const NOT_RESTING = { LD_PRELOAD: '' };
