import type { Command } from 'commander';

export function registerObjects(program: Command): void {
  program.command('objects');
}
