import { Option } from 'commander';
import { withCalls } from '../core/attached';
import { recordingOfLaunch } from '../core/launch-recording';
import { launchesOf } from '../core/launches';
import type { Recording } from '../core/recording';
import { UserError } from '../core/user-error';
import { openRecording } from '../recording/recording';
import { wholeNumber } from './options';

export function worldOption(): Option {
  return new Option('--world <number>', 'only this launch of a job that has several').argParser(wholeNumber);
}

/** The whole recording, or the launch that `--world` names. */
export async function openLaunch(directory: string, world: number | undefined): Promise<Recording> {
  const recording = withCalls(await openRecording(directory));
  if (world === undefined) return recording;
  const launches = launchesOf(recording.snapshot.processes);
  const launch = launches.get(world);
  if (launch) return recordingOfLaunch(recording, launch[0]);
  throw new UserError(`The job has no launch ${world}.`, '"rankscope report" lists its launches.');
}
