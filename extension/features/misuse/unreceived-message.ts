import type { MessageEnd } from '../../core/matching/matching';
import { isInInstalledLibrary } from '../../core/sites';
import { callAt } from '../../core/wording';
import { alsoOn, type FindingCollector } from './finding-collector';
import { describeAmount } from './signatures';

/** `sends` went to ranks that have ended, and match no receive. */
export function checkUnreceived(sends: readonly MessageEnd[], collector: FindingCollector): void {
  for (const { rank, posting, side } of sends) {
    collector.add({
      kind: 'unreceived-message',
      // Such as the notice that OpenCoarrays sends as it ends.
      severity: isInInstalledLibrary(posting.site) ? 'info' : 'warning',
      sites: [posting.site],
      ranks: [rank],
      describe: (all) =>
        `${callAt(posting.site)} on rank ${rank} sends ${describeAmount(side)} with tag ${side.tag} to rank ` +
        `${side.peer ?? ''}, which reaches MPI_Finalize without receiving it.${alsoOn([rank], all)}`,
    });
  }
}
