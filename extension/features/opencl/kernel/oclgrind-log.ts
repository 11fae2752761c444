import type { SourceLocation } from '../../../core/source';
import { countOf } from '../../../core/wording';
import type { KernelProblem } from './run';

const PLACE = /^\tAt line (\d+)(?: \(column \d+\))? of (.*):$/gm;
const WORK_ITEM = /Global(\(\d+,\d+,\d+\))/g;
const LIMIT = /^Oclgrind: (\d+) errors generated/;

/** Oclgrind's reports, one for each kind of fault and line. `locate` gets null for the kernel's own file. */
export function readOclgrindLog(
  log: string,
  locate: (file: string | null, line: number) => SourceLocation,
): KernelProblem[] {
  const groups = new Map<string, { first: KernelProblem; count: number }>();
  for (const report of log.split(/\n(?=\S)/)) {
    const [heading = ''] = report.trim().split('\n', 1);
    if (heading === '') continue;
    const [location = null, other] = [...report.matchAll(PLACE)].map(([, line, file = '']) =>
      locate(/(^|\/)input\.cl$/.test(file) ? null : file, Number(line)),
    );
    const what = heading.replace(/ at (\w+) memory address 0x\w+/, ' in $1 memory');
    const key = JSON.stringify([
      what,
      ...[location, other].map((place) => JSON.stringify(place ?? null)).sort(),
    ]);
    const group = groups.get(key) ?? {
      first: { ...explain(what, report), location, ...(other && { other }) },
      count: 0,
    };
    group.count++;
    groups.set(key, group);
  }
  return [...groups.values()].map(({ first, count }) =>
    count === 1 ? first : { ...first, message: `${first.message} Reported ${countOf(count, 'time')}.` },
  );
}

function explain(what: string, report: string): Pick<KernelProblem, 'severity' | 'message'> {
  const limit = LIMIT.exec(what)?.[1];
  if (limit)
    return {
      severity: 'warning',
      message: `Oclgrind stopped reporting after ${limit} faults; there may be others.`,
    };
  const items = [...report.matchAll(WORK_ITEM)].map(([, item]) => item);
  const who = items.length === 0 ? '' : `, by work-item${items.length > 1 ? 's' : ''} ${items.join(' and ')}`;
  const detail =
    /^\t(Only \d+ out of .*)$/m.exec(report)?.[1] ??
    (what.includes('FATAL') ? report.split('\n')[1]?.trim() : '');
  const kind = what.replace(/^Invalid (read|write) of size (\d+)/, 'Out-of-bounds $1 of $2 bytes');
  return { severity: 'error', message: `${kind}${who}.${detail ? ` ${detail}.` : ''}` };
}
