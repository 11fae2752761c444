import { OWN_CODE } from '../../../core/activity';
import { groupBy } from '../../../core/collections';
import type { JobSnapshot, Process } from '../../../core/job';
import { killOf } from '../../../core/job-end';
import { describeLaunches, launchesOf, nameProcesses } from '../../../core/launches';
import type { Recording } from '../../../core/recording';
import { mainThreadOf } from '../../../core/stack-sample';
import { activitiesOf } from '../where';
import { type JobStacks, keyOf } from './last-stacks';
import { positionOfShared } from './merge';

/** A batch system signals the ranks too, and may reach them this long before it reaches RankScope. */
const SAME_SIGNAL_MILLISECONDS = 5000;
const MAX_PLACES = 8;

/**
 * Stores where every rank is, before the job is stopped. `since` is when that was asked for, in Unix milliseconds.
 * The recording must have just been refreshed.
 */
export function keepWhereRanksAre(recording: Recording, since: number): Promise<void> {
  const { snapshot } = recording;
  const { processes } = snapshot;
  const asTheyWere = [...launchesOf(processes).values()].flatMap((launch) =>
    launch.some((process) => deathOf(process, snapshot) > since - SAME_SIGNAL_MILLISECONDS)
      ? launch.map(revived)
      : launch,
  );
  const byId = new Map([...activitiesOf(asTheyWere)].map(([{ id }, activity]) => [id, activity]));
  return recording.keepStacks(
    processes,
    new Map(processes.map((process) => [process, byId.get(process.id) ?? ''])),
  );
}

/** In Unix milliseconds; 0 if it was not killed, or left no time. */
function deathOf({ state, terminated, until }: Process, { description }: JobSnapshot): number {
  if (terminated) return terminated.unixMicroseconds / 1000;
  return state === 'killed' && until > 0 ? Date.parse(description.startedAt) + 1000 * until : 0;
}

/** A handler of SIGTERM may have ended the rank by `exit` or, as PETSc's does, by `MPI_Abort`. */
function revived(process: Process): Process {
  if (process.state !== 'killed' || process.crash?.cause === 'signal' || process.stopped) return process;
  return { ...process, state: process.currentCalls.length > 0 ? 'in-call' : 'running' };
}

/**
 * For a job that was cut short, a line for each set of ranks that were doing the same: who waited how long for whom,
 * and where the others were. Then the command of each launch that still ran, where there are several.
 */
export function whereRanksWere(
  { description, processes }: JobSnapshot,
  { samples, stacks }: JobStacks,
): string[] {
  if (description.end?.reason === 'exited' && !killOf(description, processes)) return [];
  const atStop = samples.findLast((sample) => sample.stacks.some(({ activity }) => activity))?.stacks ?? [];
  const places = new Map(
    stacks.flatMap((one) => {
      const frames = mainThreadOf(one)?.frames;
      return frames ? [[keyOf(one.process), positionOfShared(frames)] as const] : [];
    }),
  );
  const ran = new Set<number>();
  const alike = groupBy(
    atStop,
    ({ activity = '', process }) => `${activity.includes('; ') ? process.world : ''} ${activity}`,
  );
  const lines = [...alike.values()].flatMap((group) => {
    const { activity = '' } = group[0];
    const members = group.map(({ process }) => process);
    if (!/^(exited|killed)/.test(activity)) for (const { world } of members) ran.add(world);
    if (activity !== OWN_CODE) return `${nameProcesses(members)}: ${activity}`;
    const sets = [
      ...groupBy(members, (process) => {
        const position = places.get(keyOf(process));
        return !position
          ? activity
          : position.call
            ? `in ${position.text}`
            : `${activity}, in ${position.text}`;
      }),
    ].map(([text, some]) => ({ text, some }));
    const rest = sets.slice(MAX_PLACES).flatMap(({ some }) => some);
    return [
      ...sets.slice(0, MAX_PLACES).map(({ text, some }) => `${nameProcesses(some)}: ${text}`),
      ...(rest.length > 0 ? [`${nameProcesses(rest)}: elsewhere ${activity}`] : []),
    ];
  });
  return [
    ...lines,
    ...[...describeLaunches(processes)].flatMap(([world, line]) => (ran.has(world) ? line : [])),
  ];
}
