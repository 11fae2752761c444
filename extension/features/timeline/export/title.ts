import type { JobSnapshot } from '../../../core/job';
import { baseName } from '../../../core/wording';

/**
 * What a shared file calls the job: the programs that its processes ran. Any word of the launch line may be a
 * secret, and so may the job's name, which is guessed from that line.
 */
export function sharedTitleOf({ processes }: JobSnapshot): string {
  return [...new Set(processes.map(({ executable }) => baseName(executable)))].join(', ');
}
