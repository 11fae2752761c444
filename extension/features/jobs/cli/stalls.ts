import { say } from '../../../cli/output';
import { type Analyser, createAnalyser } from '../../../core/checks/analyser';
import type { FeatureChecks } from '../../../core/checks/check';
import type { Finding } from '../../../core/finding';
import { aboutLaunches, launchesOf } from '../../../core/launches';
import type { Recording } from '../../../core/recording';
import { checkStall, standingDeadlocks } from '../../hangs';
import { checkAndSuppress, describeFinding } from './summary';

/** Tells of each stall while the job runs, and again when it is withdrawn. */
export class StallNotices {
  private readonly analyse: Analyser;
  private readonly told = new Set<number>();

  constructor(
    private readonly recording: Recording,
    checks: readonly FeatureChecks[],
  ) {
    const kinds = checks.flatMap((feature) => feature.kinds);
    this.analyse = createAnalyser(recording, [{ kinds, checks: { stalls: checkStall } }]);
  }

  /** Call it after each refresh. */
  async update(): Promise<void> {
    const analysis = await this.analyse();
    const { processes } = this.recording.snapshot;
    const worldsOf = ({ worlds }: Finding): readonly number[] => worlds ?? [processes[0]?.world ?? 0];
    const standing = new Set(analysis.findings.flatMap(worldsOf));
    if ([...standing].some((world) => !this.told.has(world))) {
      const { findings } = await checkAndSuppress(this.recording, () => Promise.resolve(analysis));
      for (const finding of findings.filter((one) => worldsOf(one).some((world) => !this.told.has(world)))) {
        say(describeFinding(finding));
        say('The job is left running.');
        for (const world of worldsOf(finding)) this.told.add(world);
      }
    }
    const proved = new Set(standingDeadlocks(this.recording).map(({ world }) => world));
    for (const world of [...this.told].filter((one) => !standing.has(one))) {
      this.told.delete(world);
      const launch = launchesOf(processes).get(world) ?? [];
      if (!proved.has(world)) say(aboutLaunches(launch, 'The stall is withdrawn: the ranks have moved on.'));
    }
  }
}
