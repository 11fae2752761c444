import { countOf } from '../../../core/wording';
import { locateEntry, readLog } from '../build-log';
import type { OpenClProcess } from '../processes';
import { callAt, type Fault } from './fault';

const MAX_BUILDS = 50;
const MAX_ERRORS = 20;
const MAX_LOG_LINES = 40;

/** One finding for each compiler error in a known file, and one at the build call for the other errors. */
export function buildFaults({ registry }: OpenClProcess, cwd: string): Fault[] {
  return registry.failedBuilds.slice(0, MAX_BUILDS).flatMap(({ program, build }): Fault[] => {
    // Without a log, the call itself was wrong, which is an opencl-error.
    if (build.log.trim() === '') return [];
    const recovered = registry.programs.some(
      (other) =>
        other.build?.status === 0 &&
        (other === program || (other.source !== null && other.source === program.source)),
    );
    const common = {
      kind: 'opencl-build',
      severity: recovered ? 'info' : 'error',
      site: build.site,
    } as const;
    const aside = recovered ? ' The program built the same source in another attempt.' : '';
    const call = build.site?.location;
    const errors = readLog(build.log).filter(({ severity }) => severity === 'error');
    const placed = errors.map((entry) => ({ entry, location: locateEntry(entry, build, cwd) }));
    const inFiles = placed.flatMap(({ entry, location }): Fault[] => {
      if (!location) return [];
      const message = `${entry.message} (${callAt(build.site)} failed).${aside}`;
      return [
        { ...common, key: JSON.stringify([location, entry.message]), message, locations: [location, call] },
      ];
    });
    const loose = placed.filter(({ location }) => !location).map(({ entry }) => entry);
    if (inFiles.length > 0 && loose.length === 0) return inFiles.slice(0, MAX_ERRORS);

    const lines = build.log.trim().split(/\r?\n/);
    const [first] = loose;
    const code = first && program.source?.split('\n')[first.line - 1]?.trim().slice(0, 200);
    const cause = first
      ? `line ${first.line} of the kernel source${code ? ` (${code})` : ''}: ${first.message}`
      : (lines[0] ?? '');
    const more = loose.length > 1 ? `, and ${countOf(loose.length - 1, 'more error')}` : '';
    const atCall: Fault = {
      ...common,
      key: `${build.site?.key ?? ''} ${cause}`,
      message: `${callAt(build.site)} failed: ${cause}${more}.${aside}`,
      locations: [call],
      details: lines.length > MAX_LOG_LINES ? [...lines.slice(0, MAX_LOG_LINES), '…'] : lines,
    };
    return [atCall, ...inFiles.slice(0, MAX_ERRORS)];
  });
}
