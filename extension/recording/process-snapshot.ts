import { constants } from 'node:os';
import { getSystemErrorMap } from 'node:util';
import type {
  CallSite,
  CallTotals,
  CurrentCall,
  MpiIdentity,
  Peer,
  Process,
  ProcessState,
  SiteTotals,
} from '../model/job';
import { addTotals, NO_TOTALS } from '../model/totals';
import { type RawCounter, type RawProcess, readCounters } from '../native/reader';
import { channelsOf, currentCall, lastCallsOf, pendingRequests, toPeer } from './calls';
import type { ProcessFacts } from './facts/process-facts';

/** A thread that polled this recently counts as still polling. */
const POLLING_SECONDS = 0.25;

/** `now` is in seconds since the job started. The caller fills in the world, standstill and crash. */
export function snapshotProcess(raw: RawProcess, facts: ProcessFacts, now: number): Process {
  const threads = raw.threads.map((thread) => ({ thread, counters: readCounters(thread.counters) }));
  const pollingSince = raw.alive ? now - POLLING_SECONDS : Infinity;
  const stopped = raw.stopErrno !== 0;
  const requests = stopped ? [] : pendingRequests(raw, facts);
  const currentCalls = stopped
    ? []
    : threads.flatMap(
        ({ thread, counters }) => currentCall(thread, counters, requests, facts, pollingSince) ?? [],
      );
  return {
    id: raw.process,
    rank: facts.joined?.rank ?? facts.starting?.launcher?.rank ?? 0,
    world: 0,
    host: facts.identity?.host ?? '',
    pid: raw.pid,
    executable: facts.identity?.executable ?? '',
    state: stateOf(raw, currentCalls),
    exitCode: raw.exited ? raw.exitCode : null,
    mpi: mpiOf(facts),
    probeFailures: [...facts.failures, ...(stopped ? [explainStop(raw.stopErrno)] : [])],
    currentCalls,
    pendingRequests: requests.map(({ request }) => request),
    channels: channelsOf(raw, facts),
    progress: raw.threads.reduce((sum, { calls }) => sum + calls, 0),
    standstill: 'unproven',
    crash: null,
    lastCalls: raw.alive ? [] : lastCallsOf(raw, facts),
    sites: siteTotals(
      threads.flatMap(({ counters }) => counters),
      facts,
    ),
    communicators: [...facts.communicators.values()],
    facts,
    dropped: raw.threads.reduce((sum, { thinned }) => sum + thinned, raw.evictedCalls),
    cut: raw.cutCaptures,
  };
}

function stateOf(raw: RawProcess, currentCalls: readonly CurrentCall[]): ProcessState {
  if (!raw.alive) return raw.exited ? 'exited' : 'killed';
  if (raw.stopErrno !== 0) return 'unknown';
  return currentCalls.length > 0 ? 'in-call' : 'running';
}

function mpiOf({ starting, joined }: ProcessFacts): MpiIdentity | null {
  if (!starting) return null;
  const { family, version, launcher } = starting;
  return {
    family,
    // "Open MPI v4.1.4, package: …" and "MPICH Version:\t4.0.2".
    library: version.replace(/,.*/, '').replace(/\s+(v|Version\s*:\s*)(?=\d)/, ' '),
    worldSize: joined?.size ?? launcher?.size ?? 1,
    launcher: launcher ? { family: launcher.family, size: launcher.size } : null,
  };
}

function explainStop(errno: number): string {
  const { EOVERFLOW, ENOSPC, EDQUOT, EFBIG } = constants.errno;
  if (errno === EOVERFLOW) {
    return 'Recording stopped at the limit of 1,024 calling threads or 32,767 call sites; the job went on.';
  }
  const cause =
    errno === EDQUOT ? 'disk quota exceeded' : (getSystemErrorMap().get(-errno)?.[1] ?? `error ${errno}`);
  const remedies = new Map([
    [ENOSPC, ' Free some space, record to another disk, or lower the disk budget.'],
    [EDQUOT, ' Record to another disk, or lower the disk budget.'],
    [EFBIG, ' Raise "ulimit -f", or lower the disk budget.'],
  ]);
  return `Recording stopped early (${cause}); the job went on.${remedies.get(errno) ?? ''}`;
}

function siteTotals(counters: readonly RawCounter[], facts: ProcessFacts): SiteTotals[] {
  const sites = new Map<string, { site: CallSite; peers: Map<Peer, CallTotals> }>();
  for (const counter of counters) {
    const site = facts.site(counter.site);
    if (!site) facts.damage.add('a counter names an unknown call site');
    if (!site || counter.calls + counter.bytesSent + counter.bytesReceived === 0) continue;
    const entry = sites.get(site.key) ?? { site, peers: new Map<Peer, CallTotals>() };
    sites.set(site.key, entry);
    const peer = toPeer(counter.peer);
    entry.peers.set(peer, addTotals(entry.peers.get(peer) ?? NO_TOTALS, counter));
  }
  return [...sites.values()].map(({ site, peers }) => ({
    site,
    ...[...peers.values()].reduce(addTotals),
    peers: [...peers].map(([peer, totals]) => ({ peer, ...totals })),
  }));
}
