import { callOf } from '../../../core/calls';
import { errorName } from '../../../core/opencl-constants';
import type { Failure } from '../activity';
import { nounOf } from '../describe';
import type { OpenClProcess } from '../processes';
import { causeOf } from './causes';
import { callAt, type Fault } from './fault';

/** Errors that programs expect when they try a cached binary, an image format or a queue property. */
const TRIAL = /^CL_(INVALID_BINARY|IMAGE_FORMAT_NOT_SUPPORTED|INVALID_QUEUE_PROPERTIES)$/;
/** Errors that depend on the device's limits. Any other error from a command is a bug in the program. */
const DEVICE_LIMIT =
  /^CL_(OUT_OF_\w+|MEM_OBJECT_ALLOCATION_FAILURE|MAP_FAILURE|INVALID_(WORK_GROUP_SIZE|WORK_ITEM_SIZE|GLOBAL_WORK_SIZE|OPERATION))$/;
/** Errors caused by using the null handle that a failed creation returns. */
const BAD_HANDLE =
  /^CL_INVALID_(CONTEXT|COMMAND_QUEUE|MEM_OBJECT|SAMPLER|PROGRAM|KERNEL|EVENT|EVENT_WAIT_LIST)$/;

export function errorFaults(clProcess: OpenClProcess): Fault[] {
  const { registry } = clProcess;
  const { errors, staleUses } = registry.activity;
  const explained = new Set([
    ...staleUses.map(({ site }) => site?.key),
    ...registry.failedBuilds
      .filter(({ build }) => build.log.trim() !== '')
      .map(({ build }) => build.site?.key),
  ]);
  return errors.flatMap((error): Fault[] => {
    const { site, code } = error;
    const name = errorName(code);
    if (!site || callOf(site).isQuery) return [];
    if (explained.has(site.key) && (callOf(site).family !== 'build' || name.endsWith('_FAILURE'))) return [];
    const recovered = isRecovered(error, clProcess);
    const cause = causeOf(name, error, registry)?.replace(/^/, ': ') ?? '';
    const aside = recovered ? ' The program tried again, with success.' : '';
    return [
      {
        kind: 'opencl-error',
        severity: recovered || TRIAL.test(name) ? 'info' : 'error',
        key: `${site.key} ${code}${aside}`,
        message: `${callAt(site)} returned ${name} (${code})${cause}.${aside}`,
        site,
        locations: [site.location],
      },
    ];
  });
}

function isRecovered({ site, code, recoveredAt }: Failure, { process, registry }: OpenClProcess): boolean {
  const name = errorName(code);
  if (!site || recoveredAt === null || BAD_HANDLE.test(name)) return false;
  const { family } = callOf(site);
  if (DEVICE_LIMIT.test(name) && family === 'enqueue') return true;
  if (family !== 'create') return family === 'build';
  // The next successful creation may have been of a different object. If so, the program later uses the null
  // handle or exits.
  const { errors, executions } = registry.activity;
  const usesNull = errors.some((other) => BAD_HANDLE.test(errorName(other.code)));
  const ranOn = executions.some(({ command }) => command.launch && command.time / 1e6 >= recoveredAt);
  return !usesNull && (process.crash === null || ranOn);
}

export function staleFaults({ registry }: OpenClProcess): Fault[] {
  return registry.activity.staleUses.map(({ site, object, kind, release }) => {
    const what = object ? `the ${nounOf(object)} from ${callAt(object.site)}` : `a ${kind}`;
    const last = object?.releasedAt
      ? `its last reference went in ${callAt(object.releasedAt)}`
      : 'it has no reference left';
    return {
      kind: 'opencl-leak',
      severity: 'error',
      key: `stale ${site?.key ?? ''}`,
      message: release
        ? `${callAt(site)} releases ${what} once too often: ${last}.`
        : `${callAt(site)} uses ${what} after its release: ${last}.`,
      site,
      locations: [site?.location, object?.releasedAt?.location, object?.site?.location],
    };
  });
}
