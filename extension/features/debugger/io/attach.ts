import { readlink, rm, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { remember } from '../../../core/collections';
import { type JobSnapshot, type Process, hasEnded } from '../../../core/job';
import { nameRanks, titleOfRanks } from '../../../core/rank-set';
import { messageOf, UserError } from '../../../core/user-error';
import { codeOf } from '../../../launch/files';
import { isLocal } from '../../../recording/threads';
import { findUnrecordedRanks } from './attach-unrecorded';
import type { Debuggee } from './debuggee';
import type { DebugHost } from './host';
import { watchJob, watchRanks } from './job-watch';
import { GdbPool } from './pool';
import { WAKE_SIGNAL } from './rank';
import type { RunControl } from './run-control';
import type { Session } from './session';
import { parseDebugSettings } from './settings';
import type { RankProcess } from './start-barrier';

/** Read by the probe: see native/probe/core/debugger.h. */
const REQUEST_FILE = 'debugger';
const TIDY_MILLISECONDS = 5000;

/** Stops the ranks of a recording's running job. They are shown once the client is `configured`. */
export async function attach(
  configuration: Record<string, unknown>,
  debuggee: Debuggee,
  host: DebugHost,
  configured: Promise<void>,
): Promise<Session> {
  const settings = parseDebugSettings(configuration);
  if (settings.recording === undefined) {
    throw new UserError('The configuration names no job to attach to.', 'Give its folder as "recording".');
  }
  const directory = path.resolve(host.folder, settings.recording);
  const { snapshot } = await host.readRecording(directory);
  const { attached } = snapshot.description;
  const unrecorded = attached && (await findUnrecordedRanks(attached));
  const recorded = unrecorded ? [] : livingRanks(directory, snapshot);
  const { client, notifier, breakpoints } = debuggee;
  debuggee.directory = directory;
  notifier.showThreads = settings.showThreads;

  let ending: Promise<void> | undefined;
  let stopWatching = (): void => undefined;
  const detach = async (): Promise<void> => {
    // The probe would go on comparing their bytes. A gdb that no longer answers must not hold up the end.
    await Promise.race([
      debuggee.setDataBreakpoints([]),
      delay(TIDY_MILLISECONDS, undefined, { ref: false }),
    ]);
    await pool.close('detach');
  };
  const end = (): Promise<void> =>
    (ending ??= detach().then(() => {
      stopWatching();
      notifier.reportExits();
      client.emit('terminated');
    }));
  const pool: GdbPool = new GdbPool(
    debuggee,
    settings,
    (ranks, how) => {
      const whose = nameRanks(ranks.map(({ number }) => number));
      client.warn(`The gdb of ${whose} ${how}. The job runs on, and can be attached to again.`);
      if (debuggee.ranks.length === 0) void end();
    },
    unrecorded?.machineOf,
  );

  const { controls, problems } = await (unrecorded
    ? attachEach(unrecorded.processes, async (rank) => pool.attach(await pool.reserve(rank.host), rank))
    : attachAll(recorded, pool, directory));
  if (controls.length === 0) {
    await pool.close('detach');
    throw new UserError('The debugger cannot attach.', problems.join(' '));
  }
  for (const problem of [...(unrecorded?.problems ?? []), ...problems]) client.warn(problem);
  await Promise.all(
    [...new Set(controls.map(({ rank }) => rank.gdb))].map((gdb) => breakpoints.installIn(gdb)),
  );
  void configured.then(async () => {
    // The client selects and unfolds the first rank that it hears of, which must not be a matter of chance.
    const inOrder = controls.toSorted((a, b) => a.rank.number - b.rank.number);
    for (const some of [inOrder.slice(0, 1), inOrder.slice(1)])
      await Promise.all(some.map((control) => control.showAsStopped({ reason: 'pause' })));
    if (ending) return;
    stopWatching = unrecorded
      ? watchRanks(debuggee, () => void end())
      : watchJob(debuggee, host, () => void end());
  });
  return { loaded: Promise.resolve(), end };
}

/** One live process for each rank, from the latest `MPI_COMM_WORLD` that has any. */
function livingRanks(directory: string, { phase, processes }: JobSnapshot): Process[] {
  if (phase !== 'running') {
    throw new UserError(`The job of ${directory} has ended.`, 'Only a running job can be attached to.');
  }
  const living = processes.filter((process) => !hasEnded(process));
  const ranks = living.some(({ mpi }) => mpi) ? living.filter(({ mpi }) => mpi) : living;
  const latest = ranks.filter(({ world }) => world === ranks.at(-1)?.world);
  if (latest.length === 0) {
    throw new UserError('No process of the job has called MPI or OpenCL yet.', 'Attach when one has.');
  }
  return [...new Map(latest.map((process) => [process.rank, process])).values()];
}

interface Attached {
  readonly controls: RunControl[];
  readonly problems: string[];
}

async function attachAll(processes: readonly Process[], pool: GdbPool, directory: string): Promise<Attached> {
  const request = path.join(directory, REQUEST_FILE);
  const attached = await attachEach(processes, async (process) => {
    if (process.host === hostname() && !(await isSameProcess(process))) {
      throw new UserError('Its process is not visible from here.', 'Attach from where the job was started.');
    }
    const gdb = await pool.reserve(process.host);
    const allowTracing = async (): Promise<void> => {
      await writeFile(request, `${gdb.process.pid}\n`, { mode: 0o600 });
      gdb.machine.signal(process.pid, WAKE_SIGNAL);
    };
    return pool.attach(gdb, process, allowTracing);
  });
  await rm(request, { force: true });
  return attached;
}

/** One at a time, since the request file names one gdb. */
async function attachEach<One extends RankProcess>(
  processes: readonly One[],
  attachOne: (process: One) => Promise<RunControl>,
): Promise<Attached> {
  const controls: RunControl[] = [];
  const failures = new Map<string, number[]>();
  for (const process of processes) {
    try {
      controls.push(await attachOne(process));
    } catch (error) {
      remember(failures, messageOf(error), (): number[] => []).push(process.rank);
    }
  }
  return {
    controls,
    problems: [...failures].map(([failure, ranks]) => `${titleOfRanks(ranks)}: ${failure}`),
  };
}

/** A pid from another container may name an unrelated process here. If it cannot be inspected, gdb decides. */
async function isSameProcess(process: Process): Promise<boolean> {
  const isHidden = (error: unknown): boolean => codeOf(error) === 'EACCES';
  return (await isLocal(process)) || readlink(`/proc/${process.pid}/exe`).then(() => false, isHidden);
}
