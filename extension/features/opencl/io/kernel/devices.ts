import { UserError } from '../../../../core/user-error';
import { findOclgrind } from '../../../../launch/opencl/oclgrind';
import { listPlatforms } from '../../../../launch/opencl/platforms';
import { devicesOf, OCLGRIND } from '../../kernel/run';

/** The names of the machine's devices, and Oclgrind if it is installed. */
export async function listDevices(signal?: AbortSignal): Promise<string[]> {
  const simulator = (await findOclgrind(process.env)) ? [OCLGRIND] : [];
  try {
    return [
      ...new Set([...devicesOf(await listPlatforms({ signal })).map(({ name }) => name), ...simulator]),
    ];
  } catch (error) {
    if (error instanceof UserError && simulator.length > 0) return simulator;
    throw error;
  }
}
