import { setTimeout as delay } from 'node:timers/promises';
import type { Job } from '../job/job';
import type { Recording } from '../model/recording';
import { openRecording } from '../recording/recording';

const REFRESH_MILLISECONDS = 500;

/**
 * Follows a job's recording, which also stores source lines while the binaries are still those that ran.
 * The job never depends on it: a failure shows only to whoever asks for `current`.
 */
export class LiveReader {
  private recording: Recording | undefined;
  private lastRead: Promise<unknown> = Promise.resolve();

  constructor(private readonly job: Job) {
    void this.follow();
  }

  /** The recording as it is now. */
  current(): Promise<Recording> {
    const read = this.lastRead.then(async () => {
      if (this.recording) await this.recording.refresh();
      return (this.recording ??= await openRecording(this.job.directory));
    });
    this.lastRead = read.catch(() => undefined);
    return read;
  }

  private async follow(): Promise<void> {
    const ended = new AbortController();
    void this.job.ended.then(() => ended.abort());
    while (await delay(REFRESH_MILLISECONDS, true, { signal: ended.signal }).catch(() => false)) {
      await this.current().catch(() => undefined);
    }
  }
}
