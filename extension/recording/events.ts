import type { Peer } from '../core/call-site';
import type { Amount, Envelope, Side, CommunicationEvent, EventPage } from '../core/events';
import {
  ANY_PEER,
  ANY_TAG,
  END_REASON,
  IN_BLOCK,
  IN_RECORD_HEADER,
  IN_EVENT_RECORD,
  IN_EVENT_SIDE,
  SIZE_OF_BLOCK,
  SIZE_OF_EVENT_RECORD,
  EVENT_FLAGS,
  EVENT_KIND,
  MAX_ARRAYS,
  RECEIVE_ARRAY_SHIFT,
  SEND_ARRAY_SHIFT,
} from '../generated/format';
import type { RawEventPage } from './addon';
import { namesOf } from './enum-names';
import type { ProcessMetadata } from './metadata/process-metadata';

export const EVENT_PAGE_BYTES = 256 << 10;

const KINDS = namesOf(EVENT_KIND);
const END_REASONS = namesOf(END_REASON);
const LOST: CommunicationEvent = { kind: 'end', reason: 'lost' };

export function readEvents(
  { records, next, more, lost }: RawEventPage,
  metadata: ProcessMetadata,
): EventPage {
  const reader = new EventReader(records, metadata);
  const events: CommunicationEvent[] = lost ? [LOST] : [];
  for (
    let at = 0;
    at < records.length;
    at += SIZE_OF_EVENT_RECORD + SIZE_OF_BLOCK * reader.word(at + IN_RECORD_HEADER.blocks)
  ) {
    events.push(reader.event(at) ?? LOST);
  }
  return { events, next, more };
}

export class EventReader {
  protected readonly view: DataView;

  constructor(
    bytes: Uint8Array,
    protected readonly metadata: ProcessMetadata,
  ) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  word(at: number): number {
    return this.view.getUint32(at, true);
  }

  /** Undefined if the record contradicts itself or the metadata. */
  event(at: number): CommunicationEvent | undefined {
    const kind = KINDS[this.view.getUint16(at + IN_EVENT_RECORD.kind, true)];
    const operation = this.long(at + IN_EVENT_RECORD.operation);
    const site = this.metadata.site(this.word(at + IN_EVENT_RECORD.site));
    const flags = this.word(at + IN_EVENT_RECORD.flags);
    if (kind === 'end') return { kind, reason: END_REASONS[operation] ?? 'lost' };
    if (kind === 'completed' || kind === 'cancelled' || kind === 'abandoned') {
      const { peer, tag } = this.envelope(at + IN_EVENT_RECORD.receive);
      const cancelAsked = (flags & EVENT_FLAGS.eventCancelAsked) !== 0;
      const unmeasured = (flags & EVENT_FLAGS.eventUnmeasured) !== 0;
      return { kind, operation, site: site ?? null, peer, tag, cancelAsked, unmeasured };
    }
    if (!kind || !site) return undefined;
    if (kind === 'finalize') return { kind, site };

    const communicator = this.metadata.communicators.get(this.word(at + IN_EVENT_RECORD.communicator));
    const sendBlocks = this.word(at + IN_EVENT_RECORD.send + IN_EVENT_SIDE.blocks);
    const allBlocks = sendBlocks + this.word(at + IN_EVENT_RECORD.receive + IN_EVENT_SIDE.blocks);
    if (!communicator || allBlocks !== this.word(at + IN_RECORD_HEADER.blocks)) return undefined;
    const root = this.peer(at + IN_EVENT_RECORD.send + IN_EVENT_SIDE.peer);
    const blocks = at + SIZE_OF_EVENT_RECORD;
    const sequence = this.long(at + IN_EVENT_RECORD.sequence);
    const probeSite = flags & EVENT_FLAGS.eventProbed ? this.metadata.site(sequence) : undefined;
    return {
      kind,
      operation,
      site,
      communicator,
      sequence: kind === 'collective' ? sequence : 0,
      probe: probeSite && { site: probeSite, anyTag: (flags & EVENT_FLAGS.eventProbedAnyTag) !== 0 },
      operator: this.metadata.operators.get(this.view.getUint16(at + IN_EVENT_RECORD.op, true)) ?? null,
      root: kind === 'collective' && typeof root === 'number' ? root : null,
      blocks: (flags & EVENT_FLAGS.eventBlocks) !== 0,
      send:
        flags & EVENT_FLAGS.eventSends
          ? this.side(at + IN_EVENT_RECORD.send, blocks, flags >>> SEND_ARRAY_SHIFT)
          : null,
      receive:
        flags & EVENT_FLAGS.eventReceives
          ? this.side(
              at + IN_EVENT_RECORD.receive,
              blocks + sendBlocks * SIZE_OF_BLOCK,
              flags >>> RECEIVE_ARRAY_SHIFT,
            )
          : null,
    };
  }

  protected long(at: number): number {
    return this.word(at) + this.word(at + 4) * 2 ** 32;
  }

  protected peer(at: number): Peer {
    const peer = this.view.getInt32(at, true);
    if (peer === ANY_PEER) return 'any';
    return peer < 0 ? null : peer;
  }

  private envelope(at: number): Envelope {
    const tag = this.view.getInt32(at + IN_EVENT_SIDE.tag, true);
    return { peer: this.peer(at + IN_EVENT_SIDE.peer), tag: tag === ANY_TAG ? 'any' : tag };
  }

  private amount(at: number, offsets: { count: number; datatype: number }): Amount {
    const datatype = this.word(at + offsets.datatype);
    return {
      count: this.long(at + offsets.count),
      datatype: (datatype && this.metadata.datatype(datatype)) || null,
    };
  }

  private side(at: number, blocksAt: number, arrayBits: number): Side {
    const blocks = this.word(at + IN_EVENT_SIDE.blocks);
    const byPeer = blocks > 0 ? new Map<number, Amount>() : null;
    for (let block = blocksAt; block < blocksAt + blocks * SIZE_OF_BLOCK; block += SIZE_OF_BLOCK) {
      byPeer?.set(this.view.getInt32(block + IN_BLOCK.peer, true), this.amount(block, IN_BLOCK));
    }
    const { count, datatype } = this.amount(at, IN_EVENT_SIDE);
    const { peer, tag } = this.envelope(at);
    return { count, datatype, peer, tag, byPeer, array: this.metadata.arrays.get(arrayBits & MAX_ARRAYS) };
  }
}
