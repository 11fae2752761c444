import { callOf } from '../../extension/core/calls';
import type { MetadataRecord } from '../../extension/core/job';
import { type Placement, SEED_RANKS } from './placement';

function isRooted(call: string): boolean {
  const pattern = callOf({ call }).collective?.pattern;
  return pattern === 'one-to-all' || pattern === 'all-to-one';
}

/** The metadata records of a real process, to be repeated for other ranks. */
export class SeedMetadata {
  readonly rank: number;
  readonly rootedSites: ReadonlySet<unknown>;
  private readonly lines: readonly { readonly text: string; readonly fact: MetadataRecord }[];

  constructor(journal: Buffer) {
    const texts = journal.toString().split('\n').filter(Boolean);
    this.lines = texts.map((text) => ({ text, fact: JSON.parse(text) as MetadataRecord }));
    const metadata = this.lines.map(({ fact }) => fact);
    this.rank = Number(metadata.find(({ fact }) => fact === 'mpi.joined')?.rank);
    const rooted = metadata.filter(({ fact, call }) => fact === 'site' && isRooted(String(call)));
    this.rootedSites = new Set(rooted.map(({ id }) => id));
  }

  forRank(place: Placement): Buffer {
    const lines = this.lines.map(({ text, fact }) => {
      const changes = changesTo(fact, place);
      return changes ? JSON.stringify({ ...fact, ...changes }) : text;
    });
    return Buffer.from(`${lines.join('\n')}\n`);
  }
}

function changesTo(fact: MetadataRecord, { rank, size, host, addressShift }: Placement): object | undefined {
  switch (fact.fact) {
    case 'process':
      return { host };
    case 'mpi.starting':
      return { launcher: { ...(fact.launcher as object), rank, size } };
    case 'mpi.joined':
      return { rank, size };
    case 'mpi.threads':
      return { library: [rank] };
    case 'buffer.origin':
      return { address: `0x${(BigInt(String(fact.address)) + addressShift).toString(16)}` };
    case 'communicator':
      if ((fact.members as number[])[1] !== SEED_RANKS) return { members: [rank, 1, 1] };
      return { members: [0, size, 1], grid: fact.grid === undefined ? undefined : squarestGrid(size) };
    default:
      return undefined;
  }
}

/** Its two sides, as runs. */
function squarestGrid(size: number): number[] {
  let width = Math.floor(Math.sqrt(size));
  while (size % width !== 0) width--;
  return [size / width, 1, 1, width, 1, 1];
}
