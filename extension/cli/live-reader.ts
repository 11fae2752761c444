import { setTimeout as delay } from 'node:timers/promises';
import type { Check } from '../analysis/check';
import { checkDeadlock } from '../analysis/hangs/checks';
import type { Job } from '../job/job';
import type { Finding } from '../model/finding';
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

  /** `onDeadlock` is called as soon as one is certain, while the job still runs. */
  constructor(
    private readonly job: Job,
    private readonly onDeadlock: (finding: Finding) => void,
  ) {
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
    let check: ReturnType<Check> | undefined;
    let reported = false;
    while (await delay(REFRESH_MILLISECONDS, true, { signal: ended.signal }).catch(() => false)) {
      const result = await this.current()
        .then((recording) => (check ??= checkDeadlock(recording))())
        .catch(() => undefined);
      const finding = result?.findings[0];
      if (finding && !reported) this.onDeadlock(finding);
      reported = finding !== undefined;
    }
  }
}
