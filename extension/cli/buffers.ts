import type { Command } from 'commander';

export function registerBuffers(program: Command): void {
  program.command('buffers');
}
