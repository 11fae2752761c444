import { hasEnded, type JobSnapshot } from '../../core/job';
import { nameProcesses } from '../../core/launches';
import { STOP_CAUSES } from '../../core/matching/stop-reasons';
import { countOf, formatSeconds } from '../../core/wording';
import type { OpenClProcess } from '../opencl';
import type { Stop } from './tracker';

// What a timeline or an export lacks, in sentences.

export function describeGaps({ phase, gaps }: JobSnapshot): string[] {
  return phase === 'running' ? ['The job is still running.', ...gaps] : [...gaps];
}

export function describeSampling({ processes, dropped, description }: JobSnapshot): string[] {
  if (dropped === 0) return [];
  const ranks = nameProcesses(processes.filter((process) => process.dropped > 0));
  const remedy = description.capture === 'full' ? 'A larger disk budget' : '"--capture full"';
  return [
    `${countOf(dropped, 'call was', 'calls were')} not kept, on ${ranks}; ` +
      `their stretches are marked. ${remedy} keeps them all.`,
  ];
}

export function describeStops(stops: readonly Stop[]): string[] {
  return [...new Set(stops.map(({ reason }) => reason))].map((cause) => {
    const own = stops.filter(({ reason }) => reason === cause);
    const time = own.reduce((earliest, stop) => Math.min(earliest, stop.time), Infinity);
    const since = time > 0 ? `from ${formatSeconds(time)} on` : 'from the start';
    return `Messages of ${nameProcesses(own.map(({ process }) => process))} are missing ${since}: ${STOP_CAUSES[cause]}.`;
  });
}

export function describeCommands(clProcesses: readonly OpenClProcess[]): string[] {
  let untimed = 0;
  for (const { process, registry } of clProcesses) {
    const { commands, executions } = registry.activity;
    if (hasEnded(process)) untimed += commands.length - executions.length;
  }
  const sampled = clProcesses.some(({ process }) => process.dropped > 0);
  return [
    ...(sampled ? ['The OpenCL commands of calls that were not kept are missing from their queues.'] : []),
    ...(untimed > 0
      ? [`The driver gave no times for ${countOf(untimed, 'OpenCL command')}, left out here.`]
      : []),
  ];
}

export function describeExport(
  snapshot: JobSnapshot,
  stops: readonly Stop[],
  clProcesses: readonly OpenClProcess[],
): string[] {
  return [
    ...describeGaps(snapshot),
    ...describeSampling(snapshot),
    ...describeStops(stops),
    ...describeCommands(clProcesses),
  ];
}
