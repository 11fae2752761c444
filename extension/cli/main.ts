#!/usr/bin/env node
import './start-up';
import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { UserError } from '../model/user-error';
import { registerBuffers } from './buffers';
import { registerDap } from './dap';
import { registerDiff } from './diff';
import { registerDoctor } from './doctor';
import { registerExport } from './export';
import { registerMatrix } from './matrix';
import { registerObjects } from './objects';
import { say } from './output';
import { registerReductions } from './reductions';
import { registerReport } from './report';
import { registerRun } from './run';
import { registerWaiting } from './waiting';

const EXIT_CANNOT_PROCEED = 2;

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') say(`Cannot write the output: ${error.message}`);
  process.exit(error.code === 'EPIPE' ? process.exitCode : EXIT_CANNOT_PROCEED);
});

const program = new Command('rankscope')
  .description('Run an unmodified MPI or OpenCL job and inspect its buffers, handles and reductions.')
  .version(version)
  .enablePositionalOptions()
  .exitOverride();

registerRun(program);
registerReport(program);
registerBuffers(program);
registerReductions(program);
registerObjects(program);
registerDiff(program);
registerWaiting(program);
registerMatrix(program);
registerExport(program);
registerDoctor(program);
registerDap(program);

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_CANNOT_PROCEED;
    return;
  }
  if (error instanceof UserError) say(error.message);
  else console.error('rankscope:', error);
  process.exitCode = EXIT_CANNOT_PROCEED;
});
