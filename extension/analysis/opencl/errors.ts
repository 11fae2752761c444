import { nounOf } from '../../model/opencl/describe';
import type { Owner } from '../../model/opencl/owners';
import { errorName } from '../../model/opencl/words';
import { causeOf } from './causes';
import { callAt, type Fault } from './fault';

/** Programs call these to learn what a machine can do, and expect a refusal. */
const QUESTION = /^clGet|^clCreateContextFromType$|^clCreateSubDevices$|^clUnload/;
/** So they do when they try a cached binary or an image format. */
const TRIAL = /^CL_(INVALID_BINARY|IMAGE_FORMAT_NOT_SUPPORTED|INVALID_QUEUE_PROPERTIES)$/;
const BUILD = /^cl(Build|Compile|Link)Program$/;

export function errorFaults({ registry }: Owner): Fault[] {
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
    if (!site || QUESTION.test(site.call)) return [];
    if (explained.has(site.key) && (!BUILD.test(site.call) || name.endsWith('_FAILURE'))) return [];
    return [
      {
        kind: 'opencl-error',
        severity: TRIAL.test(name) ? 'info' : 'error',
        key: `${site.key} ${code}`,
        message: `${callAt(site)} returned ${name} (${code})${causeOf(name, error, registry)?.replace(/^/, ': ') ?? ''}.`,
        site,
        locations: [site.location],
      },
    ];
  });
}

export function staleFaults({ registry }: Owner): Fault[] {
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
