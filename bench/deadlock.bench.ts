// How long the search for a deadlock and its graph take at 4,096 ranks, and how that grows from 1,024.
import type { CurrentCall, JobSnapshot, Process } from '../extension/core/job';
import { findDeadlock } from '../extension/features/hangs/deadlock';
import { buildWaitGraph } from '../extension/features/hangs/wait-graph';
import { type Benchmark, type Figure, interleave, median } from './measure';

const ROUNDS = 5;

type Shape = (rank: number, size: number) => Partial<CurrentCall>;

function siteOf(call: string): CurrentCall['site'] {
  return { key: call, call, frames: [], stack: [], caller: null, location: null };
}

function receiveFrom(source: number | 'any'): Partial<CurrentCall> {
  return {
    site: siteOf('MPI_Recv'),
    waitCondition: { callId: 1, bytes: 4, sends: false, receive: { source, tag: 0 } },
  };
}

const SHAPES: Record<string, Shape> = {
  'a ring of receives': (rank, size) => receiveFrom((rank + 1) % size),
  'a barrier that one rank misses': (rank) =>
    rank === 1 ? receiveFrom(0) : { site: siteOf('MPI_Barrier'), sequence: 1 },
  'wildcard receives': () => receiveFrom('any'),
};

function secondsFor(shape: Shape, size: number): Promise<number> {
  const members = Array.from({ length: size }, (_, rank) => rank);
  const communicator = { id: 'world', name: 'world', members, remoteMembers: null };
  const processes = members.map((rank) => {
    const call = { communicator, peer: null, tag: null, sequence: 0, awaited: [], ...shape(rank, size) };
    const channels = [{ communicator, peer: null, site: null, sent: call.sequence }];
    return {
      ...{
        rank,
        world: 0,
        state: 'in-call',
        blockedState: 'blocked',
        crash: null,
        probeFailures: [],
        sites: [],
      },
      ...{
        communicators: [communicator],
        currentCalls: [call],
        pendingRequests: [],
        channels: () => channels,
      },
    } as unknown as Process;
  });
  const job = { phase: 'running', processes, description: { startedAt: '' } } as unknown as JobSnapshot;
  const began = performance.now();
  const deadlock = findDeadlock(processes);
  if (deadlock?.stuck.length !== size) throw new Error('The deadlock was not found.');
  buildWaitGraph(job, [deadlock], 0);
  return Promise.resolve((performance.now() - began) / 1000);
}

export const measure: Benchmark = async () => {
  const figures: Figure[] = [];
  for (const [name, shape] of Object.entries(SHAPES)) {
    const rounds = await interleave(ROUNDS, {
      small: () => secondsFor(shape, 1024),
      large: () => secondsFor(shape, 4096),
    });
    const seconds = median(rounds.map(({ large }) => large));
    const growth = median(rounds.map(({ small, large }) => large / small));
    figures.push({
      what: `4,096 ranks in ${name}`,
      value: `${(seconds * 1000).toFixed(0)} ms, ${growth.toFixed(1)} times that of 1,024`,
      target: { text: 'under 1 s', met: seconds < 1 },
    });
  }
  return figures;
};
