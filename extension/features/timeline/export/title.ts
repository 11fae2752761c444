import type { JobSnapshot } from '../../../core/job';
import { baseName } from '../../../core/wording';

/**
 * The job's title in an exported file: the programs that its processes ran. The launch line may hold a secret, and
 * so may the job's name, which is guessed from that line.
 */
export function sharedTitleOf({ processes }: JobSnapshot): string {
  return [...new Set(processes.map(({ executable }) => baseName(executable)))].join(', ');
}
