import type { SourceLocation } from '../../../core/source';
import { countOf } from '../../../core/wording';
import { describeOverrun, nameWorkItems, readOclgrindLog, type SimulatedBuffer } from '../oclgrind-log';
import type { KernelProblem } from './run';

/** Oclgrind's reports, one for each kind of fault and line. `locate` gets null for the kernel's own file. */
export function oclgrindProblems(
  log: string,
  buffers: readonly (SimulatedBuffer & { readonly name: string })[],
  locate: (file: string | null, line: number) => SourceLocation,
): KernelProblem[] {
  const { reports, stoppedAfter } = readOclgrindLog(log, buffers);
  const problems = reports.map((report): KernelProblem => {
    const { what, detail, overrun, count } = report;
    const [location = null, other] = report.lines.map(({ file, line }) => locate(file, line));
    const sentences = [
      [what, nameWorkItems(report)].filter(Boolean).join(', by '),
      detail,
      overrun && `The line reaches ${describeOverrun(overrun)} ${overrun.buffer.name}`,
      count > 1 && `Reported ${countOf(count, 'time')}`,
    ];
    return {
      severity: 'error',
      message: `${sentences.filter(Boolean).join('. ')}.`,
      location,
      ...(other && { other }),
    };
  });
  if (stoppedAfter === null) return problems;
  const message = `Oclgrind stopped reporting after ${stoppedAfter} faults; there may be others.`;
  return [...problems, { severity: 'warning', message, location: null }];
}
