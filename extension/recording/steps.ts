import type { Peer } from '../core/job';
import { type Amount, END_REASONS, type Envelope, type Side, type Step, type StepPage } from '../core/steps';
import { ANY_PEER, type RawStepPage } from './addon';
import type { ProcessFacts } from './facts/process-facts';

export const STEP_PAGE_BYTES = 256 << 10;

// The layout is that of native/format/step.h.
const STEP_BYTES = 120;
const BLOCK_BYTES = 24;
const AT = {
  blocks: 12,
  operation: 16,
  sequence: 24,
  site: 32,
  communicator: 36,
  kind: 40,
  op: 42,
  flags: 44,
  send: 48,
  receive: 72,
};
const IN_SIDE = { count: 0, datatype: 8, peer: 12, tag: 16, blocks: 20 };
const IN_BLOCK = { count: 8, datatype: 16, peer: 20 };
const FLAGS = { sends: 1, receives: 2, blocks: 4, cancelAsked: 8, unmeasured: 16 };
const KINDS = [
  undefined,
  'message',
  'collective',
  'completed',
  'cancelled',
  'abandoned',
  'finalize',
  'end',
] as const;
const ANY_TAG = -1;
const LOST: Step = { kind: 'end', reason: 'lost' };

export function readSteps({ records, next, more, lost }: RawStepPage, facts: ProcessFacts): StepPage {
  const reader = new StepReader(records, facts);
  const steps: Step[] = lost ? [LOST] : [];
  for (let at = 0; at < records.length; at += STEP_BYTES + BLOCK_BYTES * reader.word(at + AT.blocks)) {
    steps.push(reader.step(at) ?? LOST);
  }
  return { steps, next, more };
}

export class StepReader {
  protected readonly view: DataView;

  constructor(
    bytes: Uint8Array,
    protected readonly facts: ProcessFacts,
  ) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  word(at: number): number {
    return this.view.getUint32(at, true);
  }

  /** Undefined if it disagrees with itself or with the facts. */
  step(at: number): Step | undefined {
    const kind = KINDS[this.view.getUint16(at + AT.kind, true)];
    const operation = this.long(at + AT.operation);
    const site = this.facts.site(this.word(at + AT.site));
    const flags = this.word(at + AT.flags);
    if (kind === 'end') return { kind, reason: END_REASONS[operation] ?? 'lost' };
    if (kind === 'completed' || kind === 'cancelled' || kind === 'abandoned') {
      const { peer, tag } = this.envelope(at + AT.receive);
      const cancelAsked = (flags & FLAGS.cancelAsked) !== 0;
      const unmeasured = (flags & FLAGS.unmeasured) !== 0;
      return { kind, operation, site: site ?? null, peer, tag, cancelAsked, unmeasured };
    }
    if (!kind || !site) return undefined;
    if (kind === 'finalize') return { kind, site };

    const communicator = this.facts.communicators.get(this.word(at + AT.communicator));
    const sendBlocks = this.word(at + AT.send + IN_SIDE.blocks);
    const allBlocks = sendBlocks + this.word(at + AT.receive + IN_SIDE.blocks);
    if (!communicator || allBlocks !== this.word(at + AT.blocks)) return undefined;
    const root = this.peer(at + AT.send + IN_SIDE.peer);
    const blocks = at + STEP_BYTES;
    return {
      kind,
      operation,
      site,
      communicator,
      sequence: this.long(at + AT.sequence),
      operator: this.facts.operators.get(this.view.getUint16(at + AT.op, true)) ?? null,
      root: kind === 'collective' && typeof root === 'number' ? root : null,
      blocks: (flags & FLAGS.blocks) !== 0,
      send: flags & FLAGS.sends ? this.side(at + AT.send, blocks) : null,
      receive: flags & FLAGS.receives ? this.side(at + AT.receive, blocks + sendBlocks * BLOCK_BYTES) : null,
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
    const tag = this.view.getInt32(at + IN_SIDE.tag, true);
    return { peer: this.peer(at + IN_SIDE.peer), tag: tag === ANY_TAG ? 'any' : tag };
  }

  private amount(at: number, offsets: { count: number; datatype: number }): Amount {
    const datatype = this.word(at + offsets.datatype);
    return {
      count: this.long(at + offsets.count),
      datatype: (datatype && this.facts.datatype(datatype)) || null,
    };
  }

  private side(at: number, blocksAt: number): Side {
    const blocks = this.word(at + IN_SIDE.blocks);
    const byPeer = blocks > 0 ? new Map<number, Amount>() : null;
    for (let block = blocksAt; block < blocksAt + blocks * BLOCK_BYTES; block += BLOCK_BYTES) {
      byPeer?.set(this.view.getInt32(block + IN_BLOCK.peer, true), this.amount(block, IN_BLOCK));
    }
    const { count, datatype } = this.amount(at, IN_SIDE);
    const { peer, tag } = this.envelope(at);
    return { count, datatype, peer, tag, byPeer };
  }
}
