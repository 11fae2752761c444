import { formatBytes, formatCount } from './wording';
import * as words from './opencl-constants';

/** What a machine offers, with no job running. */
export interface OpenClMachine {
  /** The path of `libOpenCL.so.1`. */
  readonly loader: string;
  /** Whether a job's calls through it reach RankScope. */
  readonly observable: boolean;
  readonly platforms: readonly MachinePlatform[];
}

export interface MachinePlatform {
  readonly name: string;
  readonly version: string;
  readonly details: readonly Detail[];
  readonly devices: readonly MachineDevice[];
}

export interface MachineDevice {
  readonly name: string;
  /** `CPU`, `GPU`. */
  readonly type: string;
  readonly details: readonly Detail[];
}

export interface Detail {
  /** As `clinfo --raw` names it: `CL_DEVICE_NAME`. */
  readonly query: string;
  readonly label: string;
  readonly value: string;
}

/** A driver's raw answers, in the order of the queries; null where it refused one. */
export type Answers = readonly (Uint8Array | null)[];

export interface Survey {
  readonly loader: string;
  readonly observable: boolean;
  readonly platforms: readonly { readonly answers: Answers; readonly devices: readonly Answers[] }[];
}

type Decode = (bytes: Uint8Array) => string;
type Query = readonly [code: number, query: string, label: string, decode: Decode];

const integer = (bytes: Uint8Array): number => bytes.reduceRight((sum, byte) => sum * 256 + byte, 0);
const text: Decode = (bytes) =>
  new TextDecoder()
    .decode(bytes)
    .replace(/[\s\0]+/g, ' ')
    .trim();
const count: Decode = (bytes) => formatCount(integer(bytes));
const size: Decode = (bytes) => formatBytes(integer(bytes));
const yesNo: Decode = (bytes) => (integer(bytes) === 0 ? 'no' : 'yes');
const unit =
  (name: string): Decode =>
  (bytes) =>
    `${count(bytes)} ${name}`;
const named =
  (inWords: words.Words): Decode =>
  (bytes) =>
    inWords(integer(bytes)) || 'none';
const extents: Decode = (bytes) =>
  Array.from({ length: bytes.length / 8 }, (_, i) => count(bytes.subarray(8 * i, 8 * i + 8))).join(' × ');

const PLATFORM: readonly Query[] = [
  [0x0902, 'CL_PLATFORM_NAME', 'Name', text],
  [0x0903, 'CL_PLATFORM_VENDOR', 'Vendor', text],
  [0x0901, 'CL_PLATFORM_VERSION', 'Version', text],
  [0x0900, 'CL_PLATFORM_PROFILE', 'Profile', text],
  [0x0904, 'CL_PLATFORM_EXTENSIONS', 'Extensions', text],
];

const DEVICE: readonly Query[] = [
  [0x102b, 'CL_DEVICE_NAME', 'Name', text],
  [0x1000, 'CL_DEVICE_TYPE', 'Type', named(words.deviceType)],
  [0x102c, 'CL_DEVICE_VENDOR', 'Vendor', text],
  [0x102f, 'CL_DEVICE_VERSION', 'Version', text],
  [0x102d, 'CL_DRIVER_VERSION', 'Driver', text],
  [0x103d, 'CL_DEVICE_OPENCL_C_VERSION', 'Language', text],
  [0x1027, 'CL_DEVICE_AVAILABLE', 'Available', yesNo],
  [0x1028, 'CL_DEVICE_COMPILER_AVAILABLE', 'Compiler', yesNo],
  [0x1002, 'CL_DEVICE_MAX_COMPUTE_UNITS', 'Compute units', count],
  [0x100c, 'CL_DEVICE_MAX_CLOCK_FREQUENCY', 'Clock', unit('MHz')],
  [0x1004, 'CL_DEVICE_MAX_WORK_GROUP_SIZE', 'Max work-group size', count],
  [0x1005, 'CL_DEVICE_MAX_WORK_ITEM_SIZES', 'Max work-item sizes', extents],
  [0x1043, 'CL_DEVICE_PARTITION_MAX_SUB_DEVICES', 'Max sub-devices', count],
  [0x101f, 'CL_DEVICE_GLOBAL_MEM_SIZE', 'Global memory', size],
  [0x1010, 'CL_DEVICE_MAX_MEM_ALLOC_SIZE', 'Max allocation', size],
  [0x101e, 'CL_DEVICE_GLOBAL_MEM_CACHE_SIZE', 'Global memory cache', size],
  [0x1023, 'CL_DEVICE_LOCAL_MEM_SIZE', 'Local memory', size],
  [0x1022, 'CL_DEVICE_LOCAL_MEM_TYPE', 'Local memory type', named(words.localMemoryType)],
  [0x1020, 'CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE', 'Max constant buffer', size],
  [0x1017, 'CL_DEVICE_MAX_PARAMETER_SIZE', 'Max kernel arguments', size],
  [0x1019, 'CL_DEVICE_MEM_BASE_ADDR_ALIGN', 'Buffer alignment', unit('bits')],
  [0x100d, 'CL_DEVICE_ADDRESS_BITS', 'Address width', unit('bits')],
  [0x1026, 'CL_DEVICE_ENDIAN_LITTLE', 'Little-endian', yesNo],
  [0x1035, 'CL_DEVICE_HOST_UNIFIED_MEMORY', 'Unified with host memory', yesNo],
  [0x1053, 'CL_DEVICE_SVM_CAPABILITIES', 'Shared virtual memory', named(words.svmCapabilities)],
  [0x101b, 'CL_DEVICE_SINGLE_FP_CONFIG', 'Single precision', named(words.floatingPoint)],
  [0x1032, 'CL_DEVICE_DOUBLE_FP_CONFIG', 'Double precision', named(words.doublePrecision)],
  [0x1016, 'CL_DEVICE_IMAGE_SUPPORT', 'Images', yesNo],
  [0x1011, 'CL_DEVICE_IMAGE2D_MAX_WIDTH', 'Max 2-D image width', count],
  [0x1012, 'CL_DEVICE_IMAGE2D_MAX_HEIGHT', 'Max 2-D image height', count],
  [0x102a, 'CL_DEVICE_QUEUE_ON_HOST_PROPERTIES', 'Queue properties', named(words.queueProperties)],
  [0x1025, 'CL_DEVICE_PROFILING_TIMER_RESOLUTION', 'Timer resolution', unit('ns')],
  [0x1030, 'CL_DEVICE_EXTENSIONS', 'Extensions', text],
];

export const PLATFORM_QUERIES = PLATFORM.map(([code]) => code);
export const DEVICE_QUERIES = DEVICE.map(([code]) => code);

export function describeMachine({ loader, observable, platforms }: Survey): OpenClMachine {
  return {
    loader,
    observable,
    platforms: platforms.map(({ answers, devices }) => {
      const details = decodeAnswers(PLATFORM, answers);
      return {
        name: valueOf(details, 'CL_PLATFORM_NAME'),
        version: valueOf(details, 'CL_PLATFORM_VERSION'),
        details,
        devices: devices.map(describeDevice),
      };
    }),
  };
}

/** Why jobs on this machine would show no OpenCL, and the remedy; null if they would. */
export function loaderProblem({ observable, loader }: OpenClMachine): string | null {
  return observable
    ? null
    : `${loader} seems to be a driver, and not an OpenCL loader. Jobs run, but their ` +
        'OpenCL calls are not observed. Put a loader (ocl-icd-libopencl1 on Debian and Ubuntu) first in LD_LIBRARY_PATH.';
}

function describeDevice(answers: Answers): MachineDevice {
  const details = decodeAnswers(DEVICE, answers);
  return { name: valueOf(details, 'CL_DEVICE_NAME'), type: valueOf(details, 'CL_DEVICE_TYPE'), details };
}

function decodeAnswers(queries: readonly Query[], answers: Answers): Detail[] {
  return queries.flatMap(([, query, label, decode], i) => {
    const bytes = answers[i];
    return bytes ? [{ query, label, value: decode(bytes) }] : [];
  });
}

function valueOf(details: readonly Detail[], query: string): string {
  return details.find((detail) => detail.query === query)?.value ?? 'unknown';
}
