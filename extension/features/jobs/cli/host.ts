import type { Command } from 'commander';
import { Socket } from 'node:net';
import { createAnalyser } from '../../../core/checks/analyser';
import type { FeatureChecks } from '../../../core/checks/check';
import { messageOf } from '../../../core/user-error';
import { launchBinding } from '../../../launch/binding';
import { FIRST_WINDOW_FD, HOST_COMMAND, receive, send, type Start } from '../../../launch/detached/messages';
import { JobServer } from '../../../launch/detached/server';
import { type OwnJob, startJob } from '../../../launch/job';
import { LiveReader } from './live-reader';
import { relaySignals } from './signals';

const FINAL_CHECKS_MILLISECONDS = 60_000;

/** The process that the editor starts for each job, so that the job outlives the window. */
export function registerHost(program: Command, checks: readonly FeatureChecks[]): void {
  program.command(HOST_COMMAND, { hidden: true }).action(async () => {
    process.title = 'rankscope-host';
    const window = new Socket({ fd: FIRST_WINDOW_FD }).on('error', () => undefined);
    const start = await receive<Start>(window);
    if (!start) return;
    // By default a stray error in the reader would end this process, and with it the job.
    process.on('uncaughtException', () => undefined);
    await host(start, window, checks).catch((error: unknown) => {
      send(window, { kind: 'failed', message: messageOf(error) });
      window.destroySoon();
    });
  });
}

async function host(
  { options, size, request }: Start,
  window: Socket,
  checks: readonly FeatureChecks[],
): Promise<void> {
  const binding = launchBinding();
  const server = await JobServer.open();
  let job: OwnJob | undefined;
  try {
    const beforeStop = (since: number): Promise<void> => reader.keepWhereRanksAre(since);
    const starting = startJob({ ...options, beforeStop, streams: { terminal: size } });
    const restoreSignals = relaySignals(starting, binding);
    job = await starting;
    // Only hangs have to be seen while the job runs. The other checks are the windows' to run.
    const kindsOnly = checks.map(({ kinds }) => ({ kinds, checks: {} }));
    const reader: LiveReader = new LiveReader(job, kindsOnly, () => undefined);
    await server.serve(job, request, window);
    await job.ended;
    restoreSignals();
    if (!server.hasWindow) await storeDebugInformation(reader, checks).catch(() => undefined);
    await job.terminal?.finished;
  } catch (error) {
    await job?.stop();
    throw error;
  } finally {
    await server.close(job?.directory);
  }
}

/** The checks look up the lines and types that findings need, while the binaries are still those that ran. */
async function storeDebugInformation(reader: LiveReader, checks: readonly FeatureChecks[]): Promise<void> {
  const analyse = createAnalyser(await reader.current(), checks);
  await analyse({ signal: AbortSignal.timeout(FINAL_CHECKS_MILLISECONDS) });
}
