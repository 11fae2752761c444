import './start-up';
import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { say } from '../cli/output';
import { UserError } from '../core/user-error';

const EXIT_CANNOT_PROCEED = 2;

/** Runs the command line, with the subcommands that `register` adds. */
export function main(register: (program: Command) => void): void {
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
  register(program);

  program.parseAsync().catch((error: unknown) => {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : EXIT_CANNOT_PROCEED;
      return;
    }
    if (error instanceof UserError) say(error.message);
    else console.error('rankscope:', error);
    process.exitCode = EXIT_CANNOT_PROCEED;
  });
}
