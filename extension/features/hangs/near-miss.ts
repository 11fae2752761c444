import type { CallSite } from '../../core/call-site';
import { callOf } from '../../core/calls';
import type { Communicator } from '../../core/handles';
import { nameRanks } from '../../core/rank-set';
import { placeOf } from '../../core/wording';
import { mayMatch, type Unreceived } from './messages';
import type { Wait } from './waits';
import type { World } from './world';

export interface NearMiss {
  readonly sentence: string;
  readonly site: CallSite | null;
}

export function nameCommunicator({ name, createdAt }: Communicator): string {
  if (createdAt && callOf(createdAt).family === 'file') return `the file opened at ${placeOf(createdAt)}`;
  return name || (createdAt ? `the communicator made at ${placeOf(createdAt)}` : 'an unnamed communicator');
}

/** Finds a message or a collective that would have matched with another tag, communicator or root. */
export function findNearMiss(world: World, stuck: readonly Wait[]): NearMiss | undefined {
  for (const { process, unmet } of stuck) {
    for (const { communicator, waitCondition, site } of unmet.slice(0, 100)) {
      if (waitCondition?.unready)
        return { sentence: `Rank ${process.rank} has not marked all its partitions ready.`, site };
      if (!communicator || !waitCondition?.receive) continue;
      const { source, tag } = waitCondition.receive;
      for (const sent of world.unreceived(process.rank, source)) {
        if (!sent.communicator || mayMatch(sent, communicator, tag)) continue;
        const message = describeSent(sent);
        const receiver = `rank ${process.rank}`;
        if (sent.communicator.id === communicator.id) {
          return {
            sentence: `${message} with ${sent.mixedTags ? 'another tag' : `tag ${sent.tag}`}, but ${receiver} asks for tag ${tag}.`,
            site: sent.site,
          };
        }
        if (sent.mixedTags || !mayMatch(sent, sent.communicator, tag)) continue;
        const [sentOn, askedOn] = [sent.communicator, communicator].map(nameCommunicator);
        return { sentence: `${message} on ${sentOn}, but ${receiver} asks on ${askedOn}.`, site: sent.site };
      }
    }
  }
  return amongCollectives(stuck) ?? besidePolls(world, stuck);
}

/** The tag of a probe is not known where other calls follow it. */
function besidePolls(world: World, stuck: readonly Wait[]): NearMiss | undefined {
  for (const { process, call, unmet } of stuck) {
    const [sent] =
      call.polling && unmet.length === 0 ? world.unreceived(process.rank, call.peer ?? 'any') : [];
    if (!sent) continue;
    const message = describeSent(sent);
    const tag = sent.mixedTags ? '' : ` with tag ${sent.tag}`;
    return { sentence: `${message}${tag}, which rank ${process.rank} has not received.`, site: sent.site };
  }
  return undefined;
}

function amongCollectives(stuck: readonly Wait[]): NearMiss | undefined {
  const calls = stuck.flatMap(({ process: { rank }, unmet }) =>
    unmet.flatMap(({ sequence, communicator, site, peer, tag }) =>
      sequence && communicator ? [{ rank, communicator, site, peer, tag, sequence }] : [],
    ),
  );
  const [first] = calls;
  if (!first) return undefined;
  for (const other of calls.filter(({ site }) => site.call === first.site.call)) {
    const contrast = (one: string, another: string): NearMiss => ({
      sentence: `Rank ${first.rank} calls ${first.site.call} ${one}, but rank ${other.rank} ${another}.`,
      site: other.site,
    });
    if (callOf(first.site).amongGroup) {
      const [one, another] = [first, other].map(
        ({ communicator }) => `for ${nameRanks(communicator.members)}`,
      );
      if (one && another && one !== another) return contrast(one, another);
      if (other.tag !== first.tag)
        return contrast(`with tag ${first.tag ?? ''}`, `with tag ${other.tag ?? ''}`);
    } else if (other.communicator.id !== first.communicator.id) {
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

function describeSent({ sender, site }: Unreceived): string {
  return `Rank ${sender} sent a message${site ? ` (${placeOf(site)})` : ''}`;
}
