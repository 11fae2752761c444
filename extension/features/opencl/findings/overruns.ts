import { memoized } from '../../../core/collections';
import type { Severity } from '../../../core/finding';
import { countOf, formatCount, formatLocation, ordinal, placeOf } from '../../../core/wording';
import type { Resolved } from '../activity';
import { nameArgument } from '../arguments';
import { locateEntry } from '../build-log';
import { describeOverrun, nameWorkItems, readOclgrindLog, type OclgrindReport } from '../oclgrind-log';
import type { OpenClProcess } from '../processes';
import type { ObjectRegistry } from '../registry';
import { callAt, type Fault } from './fault';

type Launch = Resolved<'reports'>;
type Report = OclgrindReport<Launch['buffers'][number]>;

const MAX_QUOTED = 200;
/** Oclgrind's other reports can be about correct code, such as an index that the optimiser has flattened. */
const UNDEFINED_BEHAVIOUR = /divergence|(read|write)-only buffer|data race/;
const FATAL = /FATAL/;

const logOf = memoized(({ log, buffers }: Launch) => readOclgrindLog(log, buffers));

/** What Oclgrind has reported under `--check-kernels`. */
export function kernelFaults({ registry }: OpenClProcess, cwd: string): Fault[] {
  return registry.activity.reportedLaunches.flatMap((launch) =>
    logOf(launch).reports.map((report) => faultOf(report, launch, registry, cwd)),
  );
}

/** The launches that `--check-kernels` did not see to their end. */
export function uncheckedKernels({ registry: { activity } }: OpenClProcess): string[] {
  const elsewhere = activity.uncheckedLaunches.map(
    (launch) => `${nameKernel(launch)} did not run on Oclgrind, so its accesses were not checked.`,
  );
  const cut = activity.reportedLaunches.flatMap((launch) => {
    const { reports, stoppedAfter } = logOf(launch);
    if (reports.some(({ what }) => FATAL.test(what)))
      return `${nameKernel(launch)} stopped early: Oclgrind could not finish it.`;
    if (stoppedAfter === null) return [];
    return `${nameKernel(launch)} may have other faults: Oclgrind stops after ${formatCount(stoppedAfter)} reports.`;
  });
  return [...elsewhere, ...cut];
}

function nameKernel({ object, site }: Pick<Launch, 'object' | 'site'>): string {
  return `Kernel ${object?.properties.name ?? '?'}${site ? `, launched at ${placeOf(site)},` : ''}`;
}

function faultOf(report: Report, launch: Launch, registry: ObjectRegistry, cwd: string): Fault {
  const { what, access, overrun, count, lines, detail } = report;
  const { site, object: kernel } = launch;
  const program = kernel?.parent;
  const [line] = lines;
  const location = line && program?.build ? locateEntry(line, program.build, cwd) : null;
  const text = line?.file === null ? program?.source?.split('\n')[line.line - 1]?.trim() : undefined;
  const buffer = overrun && registry.get(overrun.buffer.id);
  const atLeast = logOf(launch).stoppedAfter === null ? '' : 'at least ';

  const subject = nameKernel(launch);
  const cause = overrun
    ? `${subject} ${access ?? ''}s ${atLeast}${describeOverrun(overrun)} ${nameArgument(kernel, overrun.buffer.argument)}, ` +
      `a buffer of ${countOf(overrun.buffer.size, 'byte')} from ${callAt(buffer?.site ?? null)}.`
    : `${subject} ${access ? `makes an ${what.toLowerCase()}` : `gets this from Oclgrind: ${what}`}.`;
  const where = location
    ? `at ${formatLocation(location)}`
    : line && `on line ${line.line} of the kernel source`;
  const occurrence = [
    `It happens ${count === 1 ? 'once' : `${atLeast}${countOf(count, 'time')}`}`,
    // A program may make its kernel anew for each launch, so "the 1st" would say nothing.
    launch.launch > 1 && `in the kernel's ${ordinal(launch.launch)} launch`,
    nameWorkItems(report) && `${count > 1 ? 'starting with' : 'in'} ${nameWorkItems(report)}`,
    where,
  ];
  return {
    kind: access ? 'opencl-overrun' : 'opencl-error',
    severity: severityOf(report),
    key: JSON.stringify([
      site?.key,
      kernel?.properties.name,
      what,
      lines,
      overrun?.side,
      overrun?.buffer.argument,
    ]),
    message: `${cause} ${detail && `${detail}. `}${occurrence.filter(Boolean).join(', ')}${text ? `: ${text.slice(0, MAX_QUOTED)}` : '.'}`,
    site,
    locations: [location, site?.location, buffer?.site?.location],
  };
}

function severityOf({ access, what }: Report): Severity {
  if (access) return 'error';
  return UNDEFINED_BEHAVIOUR.test(what) ? 'warning' : 'info';
}
