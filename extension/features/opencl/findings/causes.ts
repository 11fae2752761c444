import { memoryFlags } from '../../../core/opencl-constants';
import { countOf, formatBytes, formatCount } from '../../../core/wording';
import type { Resolved } from '../activity';
import { nameArgument, parametersOf } from '../arguments';
import type { ObjectRegistry } from '../registry';
import { callAt } from './fault';

type Failure = Resolved<'error'>;
type Cause = (error: Failure, registry: ObjectRegistry) => string | undefined;

const kernelName = ({ object }: Failure): string => `kernel ${object?.properties.name ?? ''}`.trim();
const shape = (sizes: readonly number[]): string => sizes.map(formatCount).join(' × ');

const unsetArguments: Cause = (error) => {
  const unset = (error.arguments ?? []).flatMap(({ size }, index) =>
    size === undefined ? nameArgument(error.object, index) : [],
  );
  return unset.length === 0
    ? undefined
    : `${unset.join(', ')} of ${kernelName(error)} ${unset.length === 1 ? 'is' : 'are'} not set`;
};

const workGroup: Cause = (error) => {
  const { global = [], local, requiredGroup, largestGroup = 0 } = error;
  if (requiredGroup?.some((size, axis) => size !== (local?.[axis] ?? 1))) {
    return `${kernelName(error)} requires the local size ${shape(requiredGroup)}, but got ${local ? shape(local) : 'none'}`;
  }
  if (!local) return undefined;
  const items = local.reduce((product, size) => product * size, 1);
  if (largestGroup > 0 && items > largestGroup) {
    return `the local size ${shape(local)} makes groups of ${formatCount(items)} work-items, and ${kernelName(error)} allows ${formatCount(largestGroup)} on this device`;
  }
  const axis = local.findIndex((size, index) => (global[index] ?? 0) % size !== 0);
  return axis < 0
    ? undefined
    : `in dimension ${axis}, the local size ${formatCount(local[axis] ?? 0)} does not divide the global size ${formatCount(global[axis] ?? 0)}`;
};

const range: Cause = ({ ranges = [], host }, registry) => {
  for (const { id, offset, size } of ranges) {
    const buffer = registry.get(id);
    const length = buffer?.properties.size;
    if (buffer && length !== undefined && offset + size > length) {
      return `${countOf(size, 'byte')} from offset ${formatCount(offset)} lie outside the buffer of ${countOf(length, 'byte')} from ${callAt(buffer.site)}`;
    }
    if (size === 0) return 'the size is 0';
  }
  return ranges.length > 0 && host === false ? 'the host pointer is null' : undefined;
};

const argumentSize: Cause = (error) => {
  const { object, index = 0, size = 0 } = error;
  const parameter = object && parametersOf(object)[index];
  const wanted = parameter?.isPointer ? (parameter.isLocal ? undefined : 8) : parameter?.layout()?.extent;
  const given = `${nameArgument(object, index)} of ${kernelName(error)} was given ${countOf(size, 'byte')}`;
  if (!parameter || wanted === undefined) return given;
  return `${given}, but ${parameter.isPointer ? 'a cl_mem' : `its type ${parameter.type}`} has ${wanted}`;
};

const CAUSES: Readonly<Record<string, Cause>> = {
  CL_INVALID_KERNEL_ARGS: unsetArguments,
  CL_INVALID_WORK_GROUP_SIZE: workGroup,
  CL_INVALID_WORK_ITEM_SIZE: workGroup,
  CL_INVALID_VALUE: range,
  CL_INVALID_ARG_SIZE: argumentSize,
  CL_INVALID_ARG_INDEX: (error) =>
    `${kernelName(error)} has ${countOf(error.object?.properties.arguments ?? 0, 'argument')}, so no index ${error.index ?? 0}`,
  CL_INVALID_ARG_VALUE: (error) =>
    `the value does not suit ${nameArgument(error.object, error.index ?? 0)} of ${kernelName(error)}`,
  CL_INVALID_KERNEL_NAME: ({ name }) => name && `the program has no kernel named "${name}"`,
  CL_INVALID_PROGRAM_EXECUTABLE: () => 'the program has not been built for the device',
  CL_INVALID_BUFFER_SIZE: ({ size }) =>
    size === undefined
      ? undefined
      : size === 0
        ? 'the size is 0'
        : `${formatBytes(size)} is more than the device allocates at once`,
  CL_INVALID_HOST_PTR: ({ flags, host }) =>
    flags === undefined
      ? undefined
      : host
        ? 'a host pointer needs COPY_HOST_PTR or USE_HOST_PTR'
        : `the flags are ${memoryFlags(flags)}, but the host pointer is null`,
};

/** What was wrong with the call, where its arguments show that. */
export function causeOf(errorName: string, error: Failure, registry: ObjectRegistry): string | undefined {
  return CAUSES[errorName]?.(error, registry);
}
