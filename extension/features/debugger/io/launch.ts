import { realpath } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { JobEnd } from '../../../core/job';
import type { Job } from '../../../launch/job';
import { parseLaunchConfiguration } from '../../../launch/launch-configuration';
import { type JobRequest, requestFor } from '../../../launch/request';
import { readManifest } from '../../../recording/manifest';
import { Attacher } from './attacher';
import type { Debuggee } from './debuggee';
import type { DebugHost } from './host';
import { watchJob } from './job-watch';
import type { Session } from './session';
import { parseDebugSettings } from './settings';
import { openStartBarrier } from './start-barrier';

const LOAD_MILLISECONDS = 10_000;
/** Time for the launcher to begin stopping. If it sees a rank die first, it exits without cleaning up. */
const LAUNCHER_MILLISECONDS = 200;
/** `MAIN__` is Fortran's main program, unless it is inlined; other languages start at `main`. */
const ENTRY_FUNCTIONS = ['MAIN__', 'main'];

/** Starts a job, under gdb unless `noDebug`. No rank reaches `main` before `configured`. */
export async function launch(
  configuration: Record<string, unknown>,
  debuggee: Debuggee,
  host: DebugHost,
  configured: Promise<void>,
): Promise<Session> {
  const settings = parseDebugSettings(configuration);
  const attributes = parseLaunchConfiguration(configuration);
  const composing = requestFor(attributes, host.folder, host.chosenPython);
  if (settings.noDebug) {
    const outlivesClient = host.detachesJobs;
    // With this, the client's Stop says `terminateDebuggee`, and a window that closes does not.
    if (outlivesClient)
      debuggee.client.emit('capabilities', { capabilities: { supportTerminateDebuggee: true } });
    const job = await start(await composing, debuggee, host);
    const over = job.ended.then((end) => reportEnd(job, end, debuggee, host));
    return { loaded: Promise.resolve(), outlivesClient, end: () => job.stop().then(() => over) };
  }

  debuggee.notifier.showThreads = settings.showThreads;
  const entries = ENTRY_FUNCTIONS.map((name) => ({ place: { kind: 'entry', name } as const }));
  if (settings.stopOnEntry) await debuggee.breakpoints.replace('entry', entries);
  const attacher = new Attacher(debuggee, settings, configured);
  const barrier = await openStartBarrier((waiter) => void attacher.arrive(waiter));
  const cleanUp = async (): Promise<void> => {
    attacher.close();
    await attacher.pool.close('kill');
    await barrier.close();
  };
  const job = await Promise.all([composing, attacher.pool.prepare()])
    .then(async ([request]) => {
      // The named program is debugged even if it uses neither MPI nor OpenCL.
      const program = await realpath(path.resolve(request.cwd, attributes.program ?? '')).catch(() => null);
      const env = { ...request.env, RANKSCOPE_DEBUGGER: barrier.path, RANKSCOPE_DEBUG_PROGRAM: program };
      return start({ ...request, env }, debuggee, host);
    })
    .catch(async (error: unknown) => {
      await cleanUp();
      throw error;
    });

  const stopWatching = watchJob(debuggee, host, () => undefined);
  const over = job.ended.then(async (end) => {
    stopWatching();
    await cleanUp();
    debuggee.notifier.reportExits();
    if (!attacher.hasAttached && end.reason === 'exited') await warnNoRankAttached(job, end, debuggee);
    reportEnd(job, end, debuggee, host);
  });
  return {
    loaded: Promise.race([attacher.first, over, delay(LOAD_MILLISECONDS, undefined, { ref: false })]),
    end: async () => {
      // First, so that the recording does not blame the ranks for how they end.
      void job.stop();
      debuggee.notifier.isStopping = true;
      attacher.close();
      await Promise.race([over, delay(LAUNCHER_MILLISECONDS)]);
      // A rank that is stopped in gdb would not receive any other signal.
      for (const { gdb, pid } of debuggee.ranks) gdb.machine.signal(pid, 'SIGKILL');
      await attacher.pool.close('kill');
      await over;
    },
  };
}

async function start(request: JobRequest, debuggee: Debuggee, host: DebugHost): Promise<Job> {
  const job = await host.startJob(request);
  debuggee.directory = job.directory;
  debuggee.input = (text) => job.terminal?.write(text);
  debuggee.statusChanged();
  if (!host.showsTerminal) {
    debuggee.client.say(`The job is recorded in ${job.directory}`);
    job.terminal?.onOutput((text) => debuggee.client.print(text.replace(/\r(?=\n|$)/g, ''), 'stdout'));
  }
  return job;
}

async function warnNoRankAttached(job: Job, { exitCode }: JobEnd, { client }: Debuggee): Promise<void> {
  const { hints } = await readManifest(job.directory).catch(() => job.description);
  const causes = [...hints, ...job.notices];
  const cause = causes.length > 0 ? causes.join(' ') : 'Its output may say why.';
  client.warn(`The command exited with code ${exitCode} before any rank came under the debugger. ${cause}`);
}

function reportEnd(job: Job, { reason, exitCode }: JobEnd, { client }: Debuggee, host: DebugHost): void {
  if (!host.showsTerminal) {
    for (const notice of job.notices) client.say(notice);
    if (reason === 'exited') client.say(`The job exited with code ${exitCode}.`);
  }
  client.emit('exited', { exitCode });
  client.emit('terminated');
}
