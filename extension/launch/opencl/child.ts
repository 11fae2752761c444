// Lists the OpenCL platforms in a child process, so that a driver cannot crash the host. See platforms.ts.
import { DEVICE_QUERIES, PLATFORM_QUERIES, type Survey } from '../../core/opencl-machine';
import { messageOf } from '../../core/user-error';
import { loadAddon } from '../../recording/installation';

export type SurveyReply = { readonly survey: Survey } | { readonly loaderFailure: string };

interface OpenClAddon {
  surveyOpenCl(platformQueries: number[], deviceQueries: number[], layer: string): Survey;
}

function survey(addon: OpenClAddon, layer: string): SurveyReply {
  try {
    return { survey: addon.surveyOpenCl(PLATFORM_QUERIES, DEVICE_QUERIES, layer) };
  } catch (error) {
    return { loaderFailure: messageOf(error) };
  }
}

process.send?.(survey(loadAddon('rankscope') as OpenClAddon, process.env.OPENCL_LAYERS ?? ''));
