import type { JobSnapshot } from '../../../model/job';
import { baseName } from '../../../model/wording';

/**
 * What a shared file calls the job: the programs that its processes ran. Any word of the launch line may be a
 * secret, and so may the job's name, which is guessed from that line.
 */
export function sharedTitleOf({ processes }: JobSnapshot): string {
  return [...new Set(processes.map(({ executable }) => baseName(executable)))].join(', ');
}
