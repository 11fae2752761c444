import type { Layout } from '../../../core/layout';
import type { OpenClMachine } from '../../../core/opencl-machine';
import type { SourceLocation } from '../../../core/source';

export const OCLGRIND = 'Oclgrind Simulator';

/** A message of the compiler or of Oclgrind. */
export interface KernelProblem {
  readonly severity: 'error' | 'warning';
  readonly message: string;
  readonly location: SourceLocation | null;
  /** The other access of a race. */
  readonly other?: SourceLocation;
}

export interface OutputBuffer {
  readonly name: string;
  readonly layout: Layout;
  readonly size: number;
  readonly changed: boolean;
  /** The files that hold its bytes before and after the launch. */
  readonly before: string;
  readonly after: string;
  /** Where Oclgrind keeps it, as text for `BigInt`. 0 on any other device. */
  readonly address: string;
}

export interface Launched {
  readonly device: string;
  readonly seconds: number;
  readonly buffers: readonly OutputBuffer[];
}

export interface KernelRun {
  /** Null if the kernel did not run; `failure` says why. */
  readonly launched: Launched | null;
  readonly failure: string;
  readonly problems: readonly KernelProblem[];
  readonly buildLog: string;
  /** The output of the kernel's `printf` and of the driver. */
  readonly printed: string;
}

export interface DevicePlace {
  /** Its name, and a number if an earlier device has the same. */
  readonly name: string;
  readonly platform: number;
  readonly device: number;
}

export function devicesOf({ platforms }: OpenClMachine): DevicePlace[] {
  const all = platforms.flatMap(({ devices }, platform) =>
    devices.map(({ name }, device) => ({ name, platform, device })),
  );
  return all.map((place, index) => {
    const duplicates = all.slice(0, index).filter(({ name }) => name === place.name).length;
    return duplicates === 0 ? place : { ...place, name: `${place.name} #${duplicates + 1}` };
  });
}
