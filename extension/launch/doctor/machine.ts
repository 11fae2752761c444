import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import { loaderProblem } from '../../core/opencl-machine';
import { messageOf } from '../../core/user-error';
import { formatBytes } from '../../core/wording';
import { loadAddon, NATIVE_DIRECTORY } from '../../recording/installation';
import { REINSTALL } from '../binding';
import { type Place, userEnvironment } from '../environment';
import { DEFAULT_BUDGET_MIB, startJob } from '../job';
import { listPlatforms } from '../opencl/platforms';
import { MPI_PROBE } from '../probe-environment';
import { freeBytes } from '../recording-folder';
import { defaultRecordingRoot, deleteRecording, newRecordingPath } from '../store';
import { examineDebugger } from './debugger';
import { examineMpis } from './mpi';
import type { DoctorResult, DoctorOutcome } from './result';

/** Tests what jobs need on this machine. `recordingRoot` is where their recordings would go. */
export async function examineMachine(recordingRoot = defaultRecordingRoot()): Promise<DoctorResult[]> {
  const place: Place = { cwd: '/', environment: userEnvironment() };
  const launching = await attempt('Launching', 'error', () => examineLaunching(recordingRoot));
  return [
    launching,
    ...(launching.status === 'ok' ? await examineMpis(place) : []),
    await attempt('OpenCL', 'warning', examineOpenCl),
    examineSymbols(),
    await attempt('gdb', 'warning', () => examineDebugger(place)),
    await attempt('Disk', 'error', () => examineDisk(recordingRoot)),
  ];
}

async function attempt(
  name: string,
  onFailure: DoctorOutcome['status'],
  test: () => Promise<DoctorOutcome>,
): Promise<DoctorResult> {
  return {
    name,
    ...(await test().catch((error: unknown) => ({ status: onFailure, detail: messageOf(error) }))),
  };
}

/** Runs a real job, which needs the binding, the supervisor, the probe and a folder with file locks. */
async function examineLaunching(recordingRoot: string): Promise<DoctorOutcome> {
  const job = await startJob({
    command: ['/bin/cat', '/proc/self/maps'],
    cwd: '/',
    capture: 'sampled',
    directory: newRecordingPath(recordingRoot, 'doctor'),
    timeoutSeconds: 30,
    streams: { terminal: { columns: 200, rows: 50 } },
  });
  let output = '';
  job.terminal?.onOutput((text) => (output += text));
  await job.ended;
  await deleteRecording(job.directory);
  if (new RegExp(`^[\\da-f]+-.*/${MPI_PROBE}`, 'm').test(output)) {
    return { status: 'ok', detail: `The binding, supervisor and probe in ${NATIVE_DIRECTORY} work.` };
  }
  const [firstLine = ''] = output.split(/\r?\n/);
  return { status: 'error', detail: `The probe does not load: ${firstLine}`, remedy: REINSTALL };
}

async function examineOpenCl(): Promise<DoctorOutcome> {
  const machine = await listPlatforms();
  const problem = loaderProblem(machine);
  if (problem) return { status: 'warning', detail: problem };
  const platforms = machine.platforms.map(
    ({ name, devices }) => `${name} (${devices.map((device) => device.name).join(', ') || 'no device'})`,
  );
  return {
    status: 'ok',
    detail: `Calls through ${machine.loader} are observed. Platforms: ${platforms.join('; ')}.`,
  };
}

function examineSymbols(): DoctorResult {
  const name = 'Source lines';
  try {
    loadAddon('symbols');
    return { name, status: 'ok', detail: 'libdw loads.' };
  } catch (error) {
    return {
      name,
      status: 'warning',
      detail: `Lines and field names will be missing: ${messageOf(error).split('\n', 1).join('')}.`,
      remedy: 'Install libdw1 (Debian, Ubuntu) or elfutils-libs (Fedora, RHEL).',
    };
  }
}

async function examineDisk(recordingRoot: string): Promise<DoctorOutcome> {
  await mkdir(recordingRoot, { recursive: true });
  const free = await freeBytes(recordingRoot);
  const detail = `${Number.isFinite(free) ? formatBytes(free) : 'An unknown amount'} free in ${path.resolve(recordingRoot)}.`;
  const budget = DEFAULT_BUDGET_MIB.sampled * 2 ** 20;
  if (free >= budget) return { status: 'ok', detail };
  const remedy = `A recording may take ${formatBytes(budget)}. Free some space, lower the budget or record to another disk.`;
  return { status: 'warning', detail, remedy };
}
