import './start-up';
import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { say } from '../cli/output';
import { UserError } from '../core/user-error';
import { registerBuffers, registerNaN } from '../features/buffers/cli';
import { registerDap } from '../features/debugger/cli';
import { registerQueues, registerStacks } from '../features/hangs/cli';
import {
  registerAttach,
  registerDoctor,
  registerHost,
  registerOutput,
  registerReport,
  registerRun,
} from '../features/jobs/cli';
import { registerObjects } from '../features/opencl/cli';
import { registerDiff, registerReductions } from '../features/reductions/cli';
import { registerExport, registerMatrix, registerWaiting } from '../features/timeline/cli';
import { CHECKS } from './checks';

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

registerRun(program, CHECKS);
registerAttach(program);
registerReport(program, CHECKS);
registerOutput(program);
registerStacks(program);
registerQueues(program);
registerBuffers(program);
registerReductions(program);
registerObjects(program);
registerDiff(program);
registerNaN(program);
registerWaiting(program);
registerMatrix(program);
registerExport(program);
registerDoctor(program);
registerDap(program);
registerHost(program, CHECKS);

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_CANNOT_PROCEED;
    return;
  }
  if (error instanceof UserError) say(error.message);
  else console.error('rankscope:', error);
  process.exitCode = EXIT_CANNOT_PROCEED;
});
