// The process in which a kernel is built and run. See run-kernel.ts.
import { createHash } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { errorName } from '../../../../core/opencl-constants';
import {
  describeMachine,
  DEVICE_QUERIES,
  PLATFORM_QUERIES,
  type Survey,
} from '../../../../core/opencl-machine';
import { messageOf, UserError } from '../../../../core/user-error';
import { loadAddon } from '../../../../recording/installation';
import { makeArgument, type LaunchArgument } from '../../kernel/arguments';
import { readParameters } from '../../kernel/kernels';
import { devicesOf, OCLGRIND, type DevicePlace, type Launched, type OutputBuffer } from '../../kernel/run';
import { argumentOf, textOr, workSizesOf } from '../../kernel/setup';
import { withIncludes } from './includes';
import type { ChildMessage, KernelRequest } from './messages';

interface Program {
  readonly status: number;
  readonly log: string;
  launch(
    kernel: string,
    global: readonly number[],
    local: readonly number[],
    all: readonly LaunchArgument[],
    isOclgrind: boolean,
  ): number;
}

interface KernelAddon {
  endWithParent(parent: number): void;
  surveyOpenCl(platformQueries: number[], deviceQueries: number[], layer: string): Survey;
  buildProgram(platform: number, device: number, source: string, options: string): Program;
}

/** What the addon throws for a call that fails. `argument` is -1 if it is about none. */
interface FailedCall {
  readonly call: string;
  readonly status: number;
  readonly argument: number;
}

const WORK_GROUP =
  'The local size must divide the global size, fit the device, and match any reqd_work_group_size.';
const REMEDIES: Readonly<Record<string, string>> = {
  CL_BUILD_PROGRAM_FAILURE: 'Fix the errors in the build log.',
  CL_INVALID_BUILD_OPTIONS: 'Check the build options.',
  CL_INVALID_KERNEL_NAME: 'With these build options, the file does not define this kernel.',
  CL_INVALID_WORK_GROUP_SIZE: WORK_GROUP,
  CL_INVALID_WORK_ITEM_SIZE: WORK_GROUP,
  CL_INVALID_ARG_SIZE: 'The device gives this type another size than its declaration suggests.',
  CL_INVALID_BUFFER_SIZE: 'Give a smaller count.',
  CL_MEM_OBJECT_ALLOCATION_FAILURE: 'Give smaller counts.',
  CL_OUT_OF_RESOURCES: 'Try smaller local buffers and sizes, or run it on Oclgrind to find a bad access.',
};

const addon = loadAddon('rankscope') as KernelAddon;

/** Sends a message to the parent and waits until it is written, since the next stage may crash. */
function sendToParent(message: ChildMessage): Promise<unknown> {
  return new Promise((resolve) => process.send?.(message, resolve));
}

async function run({ file, source, kernel, setup, folder }: KernelRequest): Promise<Launched> {
  const sizes = workSizesOf(setup);
  const { name, platform, device } = chooseDevice(textOr(setup.device, ''));
  const program = explained(() =>
    addon.buildProgram(platform, device, source, `-I . ${setup.options ?? ''}`.trim()),
  );
  await sendToParent({ buildLog: program.log });
  if (program.status !== 0) throw explain({ call: 'The build', status: program.status, argument: -1 });

  await sendToParent({ stage: 'filling' });
  const parameters = readParameters(await withIncludes(source, file, setup.options), kernel, setup.options);
  const all = parameters.map((parameter) =>
    makeArgument(parameter, argumentOf(setup, parameter.name), sizes, readInput),
  );
  const readers = all.flatMap((one, index) =>
    one.kind === 'buffer' ? keep(one, path.join(folder, `${index}`)) : [],
  );
  await sendToParent({ stage: 'running' });
  const seconds = explained(
    () => program.launch(kernel, sizes.global, sizes.local, all, name === OCLGRIND),
    all,
  );
  return { device: name, seconds, buffers: readers.map((read) => read()) };
}

/** Saves a buffer's input. The function that it returns saves its output. */
function keep(
  buffer: LaunchArgument & { bytes: Uint8Array; address?: bigint },
  stem: string,
): () => OutputBuffer {
  const { name, layout, bytes } = buffer;
  const [before, after] = [`${stem}.before`, `${stem}.after`];
  const save = (file: string): string => {
    writeFileSync(file, bytes);
    return createHash('sha256').update(bytes).digest('hex');
  };
  const digest = save(before);
  return () => ({
    name,
    layout,
    size: bytes.length,
    changed: save(after) !== digest,
    before,
    after,
    address: `${buffer.address ?? 0}`,
  });
}

function chooseDevice(wanted: string): DevicePlace {
  const devices = devicesOf(describeMachine(addon.surveyOpenCl(PLATFORM_QUERIES, DEVICE_QUERIES, '')));
  const found =
    devices.find(({ name }) => name === wanted) ??
    devices.find(({ name }) => name.toLowerCase().includes(wanted.toLowerCase()));
  if (found) return found;
  if (devices.length === 0)
    throw new UserError('No OpenCL device was found.', 'Install a driver, such as PoCL.');
  throw new UserError(
    `This machine has no device "${wanted}".`,
    `Choose one of: ${devices.map(({ name }) => name).join(', ')}.`,
  );
}

function readInput(file: string): Uint8Array {
  try {
    if (!statSync(file).isFile()) throw new Error('not a file');
    return readFileSync(file);
  } catch (error) {
    throw new UserError(
      `${file} cannot be read (${messageOf(error).split(',')[0] ?? ''}).`,
      "Name a .npy file of under 2 GiB, from the kernel's folder.",
    );
  }
}

function explained<T>(action: () => T, all: readonly LaunchArgument[] = []): T {
  try {
    return action();
  } catch (error) {
    throw error instanceof Error && 'call' in error ? explain(error as Error & FailedCall, all) : error;
  }
}

function explain({ call, status, argument }: FailedCall, all: readonly LaunchArgument[] = []): UserError {
  const name = all[argument]?.name;
  return new UserError(
    `${call} failed${name ? ` for ${name}` : ''} (${errorName(status)}).`,
    REMEDIES[errorName(status)] ?? 'Try another device.',
  );
}

addon.endWithParent(Number(process.argv[2]));
process.once('message', (request: KernelRequest) => {
  void run(request).then(
    (launched) => sendToParent({ launched }),
    (error: unknown) => sendToParent({ failure: messageOf(error) }),
  );
});
