#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { UserError } from '../model/user-error';
import { registerBuffers } from './buffers';
import { registerDiff } from './diff';
import { registerDoctor } from './doctor';
import { registerObjects } from './objects';
import { registerReductions } from './reductions';
import { registerReport } from './report';
import { registerRun } from './run';

const EXIT_CANNOT_PROCEED = 2;

const program = new Command('rankscope')
  .description('Run an unmodified MPI or OpenCL job and inspect its buffers, handles and reductions.')
  .enablePositionalOptions()
  .exitOverride();

registerRun(program);
registerReport(program);
registerBuffers(program);
registerReductions(program);
registerObjects(program);
registerDiff(program);
registerDoctor(program);

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_CANNOT_PROCEED;
    return;
  }
  console.error('rankscope:', error instanceof UserError ? error.message : error);
  process.exitCode = EXIT_CANNOT_PROCEED;
});
