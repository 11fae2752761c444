import { createHash } from 'node:crypto';
import { lstat, mkdir, readlink, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { CaptureMode } from '../core/job';
import { messageOf, UserError } from '../core/user-error';
import { NATIVE_DIRECTORY } from '../recording/installation';
import { REINSTALL } from './binding';
import type { Environment } from './environment';
import { codeOf, isFile } from './files';
import { withForwarding } from './nodes/forwarding';
import { oclgrindAsOnlyDriver } from './opencl/oclgrind';

export const MPI_PROBE = 'librankscope.so';
const OPENCL_PROBE = 'librankscope-opencl.so';

// The loader splits its lists at spaces and colons, and expands $ORIGIN and the like. When a path is
// forwarded to another node, a shell parses it too.
const UNFIT_FOR_LOADER = /[^\p{L}\p{N}_./+@-]/u;
const ASAN_OPTION = 'verify_asan_link_order=0';
/** Variables inherited from an outer RankScope that started this one. */
const OUTER_SETTING = /^(OMPI_RANKSCOPE_|RANKSCOPE_SOCKET$)/;

export interface ProbeSettings {
  readonly directory: string;
  readonly capture: CaptureMode;
  /** For the whole job; 0 for no limit. */
  readonly budgetBytes: number;
  readonly replayUserOps: boolean;
  readonly checkKernels: boolean;
  /** The variables that tell a relay how to reach the host. */
  readonly link: Environment;
}

/** The user's environment with the probes added behind whatever it already loads. */
export async function withProbes(user: Environment, settings: ProbeSettings): Promise<Environment> {
  const probe = path.join(NATIVE_DIRECTORY, MPI_PROBE);
  if (!(await isFile(probe))) throw new UserError(`${probe} is missing.`, REINSTALL);
  const folder = await loadableProbeFolder();
  const withLibrary = (list: string | undefined, library: string, separators: RegExp): string =>
    [...(list ?? '').split(separators), path.join(folder, library)]
      .filter((entry, index, all) => index === all.length - 1 || (entry && path.basename(entry) !== library))
      .join(':');
  const simulator = settings.checkKernels ? await oclgrindAsOnlyDriver(user) : undefined;
  const environment = {
    ...Object.fromEntries(Object.entries(user).filter(([name]) => !OUTER_SETTING.test(name))),
    ...settings.link,
    LD_PRELOAD: withLibrary(user.LD_PRELOAD, MPI_PROBE, /[ :]/),
    OPENCL_LAYERS: withLibrary(user.OPENCL_LAYERS, OPENCL_PROBE, /:/),
    ASAN_OPTIONS: [user.ASAN_OPTIONS, ASAN_OPTION].filter(Boolean).join(':'),
    RANKSCOPE_RECORDING: settings.directory,
    RANKSCOPE_CAPTURE: settings.capture,
    RANKSCOPE_BUDGET: `${settings.budgetBytes}`,
    ...(settings.replayUserOps && { RANKSCOPE_REPLAY_USER_OPS: '1' }),
    ...(simulator && { ...simulator, RANKSCOPE_OCLGRIND: simulator.OCL_ICD_VENDORS }),
  };
  return withForwarding(environment, {
    LD_PRELOAD: path.join(folder, MPI_PROBE),
    OPENCL_LAYERS: path.join(folder, OPENCL_PROBE),
    ASAN_OPTIONS: ASAN_OPTION,
    ...simulator,
  });
}

/** The native folder, or a link to it. The link is kept, since a recording names modules by their path. */
async function loadableProbeFolder(): Promise<string> {
  if (!UNFIT_FOR_LOADER.test(NATIVE_DIRECTORY)) return NATIVE_DIRECTORY;
  const user = process.getuid?.();
  const folder = path.join(UNFIT_FOR_LOADER.test(tmpdir()) ? '/tmp' : tmpdir(), `rankscope-${user ?? 0}`);
  const link = path.join(folder, createHash('sha256').update(NATIVE_DIRECTORY).digest('hex').slice(0, 16));
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    // Whoever could write here would choose the code that runs in the user's job.
    const status = await lstat(folder);
    if (!status.isDirectory() || status.uid !== user || (status.mode & 0o077) !== 0) {
      throw new Error('it is not private to you');
    }
    await symlink(NATIVE_DIRECTORY, link).catch(async (error: unknown) => {
      if (codeOf(error) !== 'EEXIST' || (await readlink(link)) !== NATIVE_DIRECTORY) throw error;
    });
    return link;
  } catch (error) {
    throw new UserError(
      `LD_PRELOAD cannot hold the path ${NATIVE_DIRECTORY}, and a link to it cannot be made in ${folder} (${messageOf(error)}).`,
      'Remove that folder, or set TMPDIR to another one.',
    );
  }
}
