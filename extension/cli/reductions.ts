import type { Command } from 'commander';

export function registerReductions(program: Command): void {
  program.command('reductions');
}
