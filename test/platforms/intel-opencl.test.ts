import path from 'node:path';
import { CUDA_LOADER, withDrivers } from '../support/opencl';
import { assertOpenClMainJob } from '../support/opencl-main-job';
import { CACHE } from '../support/programs';

const DRIVER = path.join(CACHE, 'intel-opencl', 'lib', 'intel-ocl-cpu', 'libintelocl.so');
const PLATFORM = 'Intel(R) OpenCL';

describe("Intel's CPU runtime for OpenCL", () => {
  const env = withDrivers(DRIVER);

  it('runs the main job', () => assertOpenClMainJob(env, PLATFORM));

  it("runs it under the CUDA toolkit's loader", () =>
    assertOpenClMainJob({ ...env, LD_LIBRARY_PATH: path.dirname(CUDA_LOADER) }, PLATFORM));
});
