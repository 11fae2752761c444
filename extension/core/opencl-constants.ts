/** OpenCL's numbers in the words of its headers, less their common prefix. Unknown ones stay numbers. */
export type Words = (value: number) => string;

const hex: Words = (value) => `0x${value.toString(16)}`;

/** `names` holds the bits from the lowest; `-` skips one. */
function flags(names: string): Words {
  const known = names.split(' ');
  return (value) => {
    const bits = Array.from(value.toString(2)).reverse();
    const set = bits.flatMap((digit, bit) => (digit === '1' ? [bit] : []));
    const word = (bit: number): string => (known[bit] ?? '-').replace(/^-$/, hex(2 ** bit));
    return set.map(word).join(' | ');
  };
}

/** `names` holds consecutive values from `first`. */
function choices(first: number, names: string): Words {
  const known = names.split(' ');
  return (value) => known[value - first] ?? hex(value);
}

export const deviceType = flags('DEFAULT CPU GPU ACCELERATOR CUSTOM');
export const queueProperties = flags(
  'OUT_OF_ORDER_EXEC_MODE_ENABLE PROFILING_ENABLE ON_DEVICE ON_DEVICE_DEFAULT',
);
export const memoryFlags = flags(
  'READ_WRITE WRITE_ONLY READ_ONLY USE_HOST_PTR ALLOC_HOST_PTR COPY_HOST_PTR - HOST_WRITE_ONLY ' +
    'HOST_READ_ONLY HOST_NO_ACCESS SVM_FINE_GRAIN_BUFFER SVM_ATOMICS KERNEL_READ_AND_WRITE',
);
export const floatingPoint = flags(
  'DENORM INF_NAN ROUND_TO_NEAREST ROUND_TO_ZERO ROUND_TO_INF FMA SOFT_FLOAT CORRECTLY_ROUNDED_DIVIDE_SQRT',
);
/** Some drivers set the last bit here too, where it has no meaning. */
export const doublePrecision: Words = (value) => floatingPoint(value & 0x7f);
export const svmCapabilities = flags('COARSE_GRAIN_BUFFER FINE_GRAIN_BUFFER FINE_GRAIN_SYSTEM ATOMICS');
export const localMemoryType = choices(0, 'NONE LOCAL GLOBAL');
export const imageType = choices(
  0x10f1,
  'IMAGE2D IMAGE3D IMAGE2D_ARRAY IMAGE1D IMAGE1D_ARRAY IMAGE1D_BUFFER',
);
export const channelOrder = choices(
  0x10b0,
  'R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH DEPTH_STENCIL sRGB sRGBx sRGBA sBGRA ABGR',
);
export const channelType = choices(
  0x10d0,
  'SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 UNORM_INT_101010 ' +
    'SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT ' +
    'UNORM_INT24 UNORM_INT_101010_2',
);
export const addressingMode = choices(0x1130, 'NONE CLAMP_TO_EDGE CLAMP REPEAT MIRRORED_REPEAT');
export const filterMode = choices(0x1140, 'NEAREST LINEAR');
export const buildStatus: Words = (value) =>
  ['SUCCESS', 'NONE', 'ERROR', 'IN_PROGRESS'][-value] ?? `${value}`;

const errorNames = choices(
  0,
  'SUCCESS DEVICE_NOT_FOUND DEVICE_NOT_AVAILABLE COMPILER_NOT_AVAILABLE MEM_OBJECT_ALLOCATION_FAILURE ' +
    'OUT_OF_RESOURCES OUT_OF_HOST_MEMORY PROFILING_INFO_NOT_AVAILABLE MEM_COPY_OVERLAP IMAGE_FORMAT_MISMATCH ' +
    'IMAGE_FORMAT_NOT_SUPPORTED BUILD_PROGRAM_FAILURE MAP_FAILURE MISALIGNED_SUB_BUFFER_OFFSET ' +
    'EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST COMPILE_PROGRAM_FAILURE LINKER_NOT_AVAILABLE ' +
    'LINK_PROGRAM_FAILURE DEVICE_PARTITION_FAILED KERNEL_ARG_INFO_NOT_AVAILABLE',
);
const invalidThings = choices(
  30,
  'VALUE DEVICE_TYPE PLATFORM DEVICE CONTEXT QUEUE_PROPERTIES COMMAND_QUEUE HOST_PTR MEM_OBJECT ' +
    'IMAGE_FORMAT_DESCRIPTOR IMAGE_SIZE SAMPLER BINARY BUILD_OPTIONS PROGRAM PROGRAM_EXECUTABLE KERNEL_NAME ' +
    'KERNEL_DEFINITION KERNEL ARG_INDEX ARG_VALUE ARG_SIZE KERNEL_ARGS WORK_DIMENSION WORK_GROUP_SIZE ' +
    'WORK_ITEM_SIZE GLOBAL_OFFSET EVENT_WAIT_LIST EVENT OPERATION GL_OBJECT BUFFER_SIZE MIP_LEVEL ' +
    'GLOBAL_WORK_SIZE PROPERTY IMAGE_DESCRIPTOR COMPILER_OPTIONS LINKER_OPTIONS DEVICE_PARTITION_COUNT ' +
    'PIPE_SIZE DEVICE_QUEUE SPEC_ID',
);

/** In full, as users search for it: `CL_INVALID_KERNEL_ARGS`. */
export const errorName: Words = (code) => {
  if (code <= 0 && code >= -19) return `CL_${errorNames(-code)}`;
  if (code <= -30 && code >= -71) return `CL_INVALID_${invalidThings(-code)}`;
  return code === -72 ? 'CL_MAX_SIZE_RESTRICTION_EXCEEDED' : 'a vendor error';
};
