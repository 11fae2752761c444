// Lists the OpenCL platforms in a child process, so that a driver cannot crash the host. See platforms.ts.
import { DEVICE_QUERIES, PLATFORM_QUERIES, type Survey } from '../../core/opencl-machine';
import { messageOf } from '../../core/user-error';
import { loadAddon } from '../../recording/installation';
import { driverFailures } from './driver-failures';

export type SurveyReply =
  | { readonly survey: Survey; readonly driverFailures: readonly string[] }
  | { readonly loaderFailure: string };

interface OpenClAddon {
  surveyOpenCl(platformQueries: number[], deviceQueries: number[], layer: string): Survey;
}

function survey(addon: OpenClAddon, layer: string): SurveyReply {
  try {
    const found = addon.surveyOpenCl(PLATFORM_QUERIES, DEVICE_QUERIES, layer);
    return { survey: found, driverFailures: found.platforms.length === 0 ? driverFailures() : [] };
  } catch (error) {
    return { loaderFailure: messageOf(error) };
  }
}

process.send?.(survey(loadAddon('rankscope') as OpenClAddon, process.env.OPENCL_LAYERS ?? ''));
