import { remember } from '../core/collections';
import type { StackFrame } from '../core/source';
import { baseName } from '../core/wording';
import { loadAddon } from './installation';

/** What a file is to MPI. The last three are MPI libraries, by what they are made from. */
export type MpiPart = 'none' | 'binding' | 'openmpi' | 'mpich' | 'other';

/** All that is left to go by for a file that is not on this machine. */
const USUAL_NAMES: readonly (readonly [RegExp, MpiPart])[] = [
  [/^libmpi(_mpifh|_usempi|_cxx|(ch)?(fort|cxx))/, 'binding'],
  [/^libmpi_abi\./, 'other'],
  [/^libmpich[.-]|^libmpi(_\w+)?(-\w+)?\.so\.12\b/, 'mpich'],
  [/^libmpi(-\w+)?\.so\.[24]0\b/, 'openmpi'],
  [/^libmpi(-\w+)?\.so/, 'other'],
];

let readPart: ((file: string) => MpiPart | 'unreadable') | undefined;
const known = new Map<string, MpiPart>();

/** Goes by what the file exports, since each vendor names its libraries differently. */
export function mpiPartOf(file: string): MpiPart {
  readPart ??= (loadAddon('rankscope') as { mpiPartOf: NonNullable<typeof readPart> }).mpiPartOf;
  const part = file.startsWith('/') ? readPart(file) : 'unreadable';
  if (part !== 'unreadable') return part;
  return USUAL_NAMES.find(([pattern]) => pattern.test(baseName(file)))?.[1] ?? 'none';
}

/** Reads each module once. Undefined if it is none of MPI's. */
export function mpiRoleOf(module: string): StackFrame['mpi'] {
  const part = remember(known, module, () => mpiPartOf(module));
  return part === 'none' ? undefined : part === 'binding' ? part : 'library';
}
