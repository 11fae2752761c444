// The build makes a bundle of each function here, so that a common subcommand loads only its own code.
import type { Command } from 'commander';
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

export function run(program: Command): void {
  registerRun(program, CHECKS);
}

export function report(program: Command): void {
  registerReport(program, CHECKS);
}

export function data(program: Command): void {
  registerBuffers(program);
  registerReductions(program);
  registerObjects(program);
  registerDiff(program);
  registerNaN(program);
}

export function all(program: Command): void {
  run(program);
  registerAttach(program);
  report(program);
  registerOutput(program);
  registerStacks(program);
  registerQueues(program);
  data(program);
  registerWaiting(program);
  registerMatrix(program);
  registerExport(program);
  registerDoctor(program);
  registerDap(program);
  registerHost(program, CHECKS);
}
