import { setTimeout as delay } from 'node:timers/promises';
import pLimit from 'p-limit';
import {
  type Analyser,
  type Analysis,
  type AnalysisOptions,
  createAnalyser,
} from '../../../core/checks/analyser';
import type { FeatureChecks, Check } from '../../../core/checks/check';
import type { Recording } from '../../../core/recording';
import type { Deadlock } from '../../../core/waiting';
import type { Job } from '../../../launch/job';
import { openRecording } from '../../../recording/recording';
import { checkDeadlock, keepWhereRanksAre, lastStacks, standingDeadlocks, whereRanksWere } from '../../hangs';
import { mayChecksWait, Pace } from './pace';
import { StallNotices } from './stalls';

/** The summary must appear within a batch system's grace period, however large the job. */
const LAST_PLACES_MILLISECONDS = 5000;

/**
 * Follows a job's recording, which also stores source lines while the binaries are still those that ran.
 * Where it can afford to, it checks the job as that runs, so that little is left for the end.
 * The job never depends on it: a failure shows only to whoever asks for `current`.
 */
export class LiveReader {
  private recording: Recording | undefined;
  private readonly mutex = pLimit(1);
  private analyse: Analyser | undefined;
  private checking: Promise<unknown> | undefined;
  private keeping: Promise<void> | undefined;
  private readonly stopChecking = new AbortController();
  private stalls: StallNotices | undefined;
  private onProgress: AnalysisOptions['onProgress'];

  /** `onDeadlock` is called once for each, as soon as it is certain, while the job still runs. */
  constructor(
    private readonly job: Job,
    private readonly checks: readonly FeatureChecks[],
    private readonly onDeadlock: (deadlock: Deadlock, recording: Recording) => void,
  ) {
    void this.follow();
  }

  /** The recording as it is now. */
  current(): Promise<Recording> {
    return this.mutex(async () => {
      if (this.recording) await this.recording.refresh();
      return (this.recording ??= await openRecording(this.job.directory));
    });
  }

  keepWhereRanksAre(since: number): Promise<void> {
    return (this.keeping = this.current().then((recording) => keepWhereRanksAre(recording, since)));
  }

  /** Once the job has ended. Empty if that cannot be read soon. */
  whereRanksWere(): Promise<string[]> {
    const read = async (): Promise<string[]> => {
      await this.keeping;
      const recording = await this.current();
      return whereRanksWere(recording.snapshot, await lastStacks(recording));
    };
    return Promise.race([read().catch(() => []), delay(LAST_PLACES_MILLISECONDS, [], { ref: false })]);
  }

  /** The result of every check, as of the last reading. */
  async check({ signal, onProgress }: AnalysisOptions): Promise<Analysis> {
    // A pass of the checks that began while the job ran may still be going.
    this.onProgress = onProgress;
    if (signal?.aborted) this.stopChecking.abort();
    signal?.addEventListener('abort', () => this.stopChecking.abort());
    await this.checking;
    await this.stalls?.update();
    return this.checkOnce(this.recording ?? (await this.current()));
  }

  private checkOnce(recording: Recording, mayWait = false): Promise<Analysis> {
    this.analyse ??= createAnalyser(recording, this.checks);
    return this.analyse({
      signal: this.stopChecking.signal,
      onProgress: (text) => this.onProgress?.(text),
      mayWait,
    });
  }

  private checkMeanwhile(recording: Recording): void {
    this.checking ??= this.checkOnce(recording, mayChecksWait(recording.snapshot)).finally(
      () => (this.checking = undefined),
    );
  }

  private async follow(): Promise<void> {
    const ended = new AbortController();
    void this.job.ended.then(() => ended.abort());
    let check: ReturnType<Check> | undefined;
    let reported = new Set<string | undefined>();
    const pace = new Pace((milliseconds) => delay(milliseconds, undefined, { signal: ended.signal }));
    while (
      await pace.untilNextRead(this.recording).then(
        () => !ended.signal.aborted,
        () => false,
      )
    ) {
      await this.current()
        .then((recording) => (check ??= checkDeadlock(recording))())
        .catch(() => undefined);
      const { recording } = this;
      if (!recording) continue;
      const standing = standingDeadlocks(recording);
      for (const deadlock of standing)
        if (!reported.has(deadlock.member)) this.onDeadlock(deadlock, recording);
      reported = new Set(standing.map(({ member }) => member));
      await (this.stalls ??= new StallNotices(recording, this.checks)).update();
      if (pace.areChecksDue(recording.snapshot) && !ended.signal.aborted) this.checkMeanwhile(recording);
    }
  }
}
