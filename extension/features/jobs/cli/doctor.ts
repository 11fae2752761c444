import type { Command } from 'commander';
import { printJson, printLines, table } from '../../../cli/output';
import { examineMachine } from '../../../launch/doctor/machine';

export function registerDoctor(program: Command): void {
  program
    .command('doctor')
    .description('Test this machine by running small jobs. Exits 1 if one of the tests is an error.')
    .option('--json', 'print JSON')
    .action(async ({ json }: { json?: boolean }) => {
      const checks = await examineMachine();
      const ok = checks.every(({ status }) => status !== 'error');
      const rows = checks.flatMap(({ status, name, detail, remedy }) => [
        [status, name, detail],
        ...(remedy ? [['', '', remedy]] : []),
      ]);
      await (json ? printJson({ ok, checks }) : printLines(table(rows)));
      process.exitCode = ok ? 0 : 1;
    });
}
