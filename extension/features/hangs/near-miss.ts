import type { CallSite } from '../../core/call-site';
import type { Communicator } from '../../core/handles';
import { placeOf } from '../../core/wording';
import { mayMatch } from './messages';
import type { Wait } from './waits';
import type { World } from './world';

export interface NearMiss {
  readonly sentence: string;
  readonly site: CallSite | null;
}

export function nameCommunicator({ name, createdAt }: Communicator): string {
  return name || (createdAt ? `the communicator made at ${placeOf(createdAt)}` : 'an unnamed communicator');
}

/** Finds a message or a collective that would have matched with another tag, communicator or root. */
export function findNearMiss(world: World, stuck: readonly Wait[]): NearMiss | undefined {
  for (const { process, unmet } of stuck) {
    for (const { communicator, waitCondition } of unmet.slice(0, 100)) {
      if (!communicator || !waitCondition?.receive) continue;
      const { source, tag } = waitCondition.receive;
      for (const sent of world.unreceived(process.rank, source)) {
        if (!sent.communicator || sent.mixedTags || mayMatch(sent, communicator, tag)) continue;
        const message = `Rank ${sent.sender} sent a message${sent.site ? ` (${placeOf(sent.site)})` : ''}`;
        const receiver = `rank ${process.rank}`;
        if (sent.communicator.id === communicator.id) {
          return {
            sentence: `${message} with tag ${sent.tag}, but ${receiver} asks for tag ${tag}.`,
            site: sent.site,
          };
        }
        if (!mayMatch(sent, sent.communicator, tag)) continue;
        const [sentOn, askedOn] = [sent.communicator, communicator].map(nameCommunicator);
        return { sentence: `${message} on ${sentOn}, but ${receiver} asks on ${askedOn}.`, site: sent.site };
      }
    }
  }
  return amongCollectives(stuck);
}

function amongCollectives(stuck: readonly Wait[]): NearMiss | undefined {
  const calls = stuck.flatMap(({ process: { rank }, unmet }) =>
    unmet.flatMap(({ sequence, communicator, site, peer }) =>
      sequence && communicator ? [{ rank, communicator, site, peer, sequence }] : [],
    ),
  );
  const [first] = calls;
  if (!first) return undefined;
  for (const other of calls.filter(({ site }) => site.call === first.site.call)) {
    const contrast = (one: string, another: string): NearMiss => ({
      sentence: `Rank ${first.rank} calls ${first.site.call} ${one}, but rank ${other.rank} ${another}.`,
      site: other.site,
    });
    if (other.communicator.id !== first.communicator.id) {
      return contrast(
        `on ${nameCommunicator(first.communicator)}`,
        `on ${nameCommunicator(other.communicator)}`,
      );
    }
    if (other.sequence === first.sequence && other.peer !== first.peer && !first.communicator.remoteMembers) {
      return contrast(`with root ${first.peer ?? ''}`, `with root ${other.peer ?? ''}`);
    }
  }
  return undefined;
}
