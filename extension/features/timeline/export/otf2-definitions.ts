import { callOf, type Collective } from '../../../core/calls';
import type { JobSnapshot, Process } from '../../../core/job';
import { titleOfProcess } from '../../../core/launches';
import { placeOf } from '../../../core/wording';
import { sizeOf } from '../matrix';
import type { Region } from '../spans';
import { worldsOf } from '../waiting';
import type { NumberedCommunicator } from './otf2-communicators';
import { PARAMETERS } from './otf2-location';
import { sharedTitleOf } from './title';
import * as otf2 from '../otf2';

const { UNDEFINED, PARADIGM, ROLE } = otf2;
const MAX_TEXT_LENGTH = 4096;
const NO_FLAGS = 0;

export interface WrittenLocation {
  readonly number: number;
  readonly name: string;
  readonly onDevice: boolean;
  readonly events: number;
}

/** A process with its locations, main thread first; or a rank that left no record, with an empty location. */
export interface Member {
  readonly process: Process | null;
  readonly locations: readonly WrittenLocation[];
}

export interface Contents {
  readonly snapshot: JobSnapshot;
  readonly members: readonly Member[];
  readonly regions: readonly Region[];
  readonly communicators: Iterable<NumberedCommunicator>;
  readonly lastTick: number;
}

/**
 * The archive's processes: every rank of every world in order, with null for one that left no record, and then the
 * processes without MPI.
 */
export function processOrderOf(snapshot: JobSnapshot): {
  slots: (Process | null)[];
  ranks: number;
  worldOffsets: Map<number, number>;
} {
  const slots: (Process | null)[] = [];
  const worldOffsets = new Map<number, number>();
  for (const [world, processes] of worldsOf(snapshot)) {
    const byRank = new Map(processes.map((process) => [process.rank, process]));
    worldOffsets.set(world, slots.length);
    for (let rank = 0, size = sizeOf(processes); rank < size; rank++) slots.push(byRank.get(rank) ?? null);
  }
  const inWorlds = new Set(slots);
  return {
    slots: slots.concat(snapshot.processes.filter((process) => !inWorlds.has(process))),
    ranks: slots.length,
    worldOffsets,
  };
}

/** An archive's global definitions, each after those that it refers to. */
export function* definitionsOf(contents: Contents): Iterable<otf2.Definition> {
  const strings = new Map<string, number>();
  for (const [kind, values] of rowsOf(contents)) {
    const numbers = new Float64Array(values.length);
    for (const [index, value] of values.entries()) {
      if (typeof value === 'string' && !strings.has(value)) {
        yield {
          kind: 'String',
          numbers: Float64Array.of(strings.size),
          text: value.slice(0, MAX_TEXT_LENGTH),
        };
        strings.set(value, strings.size);
      }
      numbers[index] = typeof value === 'string' ? (strings.get(value) ?? 0) : value;
    }
    yield { kind, numbers, text: '' };
  }
}

/** A definition's arguments. Each string is replaced by the number of its String definition. */
type Row = readonly [otf2.Definition['kind'], readonly (number | string)[]];

function* rowsOf(contents: Contents): Iterable<Row> {
  const { snapshot, regions, lastTick } = contents;
  const startedAt = Date.parse(snapshot.description.startedAt) * 1e6;
  yield ['ClockProperties', [otf2.TICKS_PER_SECOND, 0, lastTick + 1, startedAt]];
  yield ['Paradigm', [PARADIGM.mpi, 'MPI', otf2.PARADIGM_CLASS.process]];
  yield ['Paradigm', [PARADIGM.openCl, 'OpenCL', otf2.PARADIGM_CLASS.accelerator]];
  yield* systemOf(contents);
  for (const region of regions) {
    const { serial, name, site } = region;
    const { file = '', line = 0 } = site?.location ?? {};
    const description = site ? placeOf(site) : '';
    yield [
      'Region',
      [serial, name, name, description, roleOf(region), paradigmOf(region), NO_FLAGS, file, line, line],
    ];
  }
  for (const [number, name] of PARAMETERS.entries())
    yield ['Parameter', [number, name, otf2.UNSIGNED_PARAMETER]];
  yield* communicatorsOf(contents);
}

function* systemOf({ snapshot, members }: Contents): Iterable<Row> {
  const { LOCATION, LOCATION_GROUP } = otf2;
  yield ['SystemTreeNode', [0, sharedTitleOf(snapshot), 'job', UNDEFINED]];
  const nodes = new Map<string, number>();
  let groups = 0;
  for (const { process, locations } of members) {
    const host = process?.host ?? 'unknown';
    if (!nodes.has(host)) yield ['SystemTreeNode', [nodes.set(host, nodes.size + 1).size, host, 'node', 0]];
    const node = nodes.get(host) ?? 0;
    const title = process ? titleOfProcess(process) : 'A rank that left no record';
    const own = groups++;
    yield ['LocationGroup', [own, title, LOCATION_GROUP.process, node, UNDEFINED]];
    if (locations.some(({ onDevice }) => onDevice)) {
      yield ['LocationGroup', [groups++, `${title}, OpenCL`, LOCATION_GROUP.accelerator, node, own]];
    }
    for (const { number, name, onDevice, events } of locations) {
      yield [
        'Location',
        [
          number,
          name,
          onDevice ? LOCATION.acceleratorStream : LOCATION.thread,
          events,
          onDevice ? own + 1 : own,
        ],
      ];
    }
  }
}

function* communicatorsOf({ snapshot, members, communicators }: Contents): Iterable<Row> {
  const { ranks, worldOffsets } = processOrderOf(snapshot);
  if (ranks === 0) return;
  const mainThreads = members.slice(0, ranks).map(({ locations }) => locations[0]?.number ?? 0);
  yield ['Group', [0, '', otf2.GROUP.locationsOfRanks, PARADIGM.mpi, NO_FLAGS, ...mainThreads]];
  let groups = 1;
  for (const { number, world, communicator } of communicators) {
    const { members: local, remoteMembers, name, createdAt } = communicator;
    const first = groups;
    for (const side of remoteMembers ? [local, remoteMembers] : [local]) {
      const slots = side.map((rank) => (worldOffsets.get(world) ?? 0) + rank);
      yield ['Group', [groups++, '', otf2.GROUP.ranks, PARADIGM.mpi, NO_FLAGS, ...slots]];
    }
    const title = name || (createdAt ? `${createdAt.call} at ${placeOf(createdAt)}` : '');
    yield remoteMembers
      ? ['InterComm', [number, title, first, first + 1, UNDEFINED, NO_FLAGS]]
      : ['Comm', [number, title, first, UNDEFINED, NO_FLAGS]];
  }
}

function paradigmOf({ kind }: Region): number {
  if (kind === 'sampled') return PARADIGM.measurement;
  return kind === 'opencl' || kind === 'kernel' || kind === 'transfer' ? PARADIGM.openCl : PARADIGM.mpi;
}

const COLLECTIVE_ROLES: Record<Collective['pattern'], number> = {
  barrier: ROLE.barrier,
  'one-to-all': ROLE.oneToAll,
  'all-to-one': ROLE.allToOne,
  'all-to-all': ROLE.allToAll,
  scan: ROLE.otherCollective,
};

function roleOf({ kind, name }: Region): number {
  if (kind === 'sampled') return ROLE.artificial;
  if (kind === 'transfer') return ROLE.dataTransfer;
  if (kind === 'send' || kind === 'receive') return ROLE.pointToPoint;
  if (kind !== 'collective') return ROLE.function;
  const { collective } = callOf({ call: name });
  return collective ? COLLECTIVE_ROLES[collective.pattern] : ROLE.otherCollective;
}
