import { constants } from 'node:os';
import { getSystemErrorMap } from 'node:util';
import { RAISE_BUDGET } from '../core/budget';
import type { CallSite } from '../core/call-site';
import { groupBy } from '../core/collections';
import type { CurrentCall, MpiIdentity, Process, ProcessState, SiteTotals } from '../core/job';
import { nameOfMpi } from '../core/mpi-name';
import { addTotals, NO_TOTALS, secondsSoFar } from '../core/totals';
import { OVER_BUDGET, NO_PEER } from '../generated/format';
import { type RawCounter, readCounters } from '../generated/rows';
import type { RawProcess } from './addon';
import { channelsOf, currentCall, lastCallsOf, pendingRequests, toPeer } from './calls';
import type { ProcessName } from './ends-file';
import type { ProcessMetadata } from './metadata/process-metadata';

/** A thread that polled this recently counts as still polling. */
const POLLING_SECONDS = 0.25;
const RELAY_LAG_SECONDS = 0.5;

/**
 * Times are in seconds since the job started. `endOf` tells when a process ended inside a call, if that is known.
 * The caller fills in the world, the blocked state and the crash.
 */
export function snapshotProcess(
  raw: RawProcess,
  metadata: ProcessMetadata,
  now: number,
  endOf: (process: ProcessName) => number | undefined,
): Process {
  const threads = raw.threads.map((thread) => ({ thread, counters: readCounters(thread.counters) }));
  const pollingSince = raw.alive ? now - POLLING_SECONDS - (raw.copy ? RELAY_LAG_SECONDS : 0) : Infinity;
  const stopped = raw.stopErrno !== 0;
  const requests = stopped ? [] : pendingRequests(raw, metadata);
  const currentCalls = stopped
    ? []
    : threads.flatMap(
        ({ thread, counters }) => currentCall(thread, counters, requests, metadata, pollingSince) ?? [],
      );
  const name = {
    host: metadata.identity?.host ?? '',
    pid: raw.pid,
    rank: metadata.joined?.rank ?? metadata.starting?.launcher?.rank ?? 0,
  };
  const until = raw.alive ? now : ((currentCalls.length > 0 ? endOf(name) : undefined) ?? 0);
  const timed = threads.map(({ thread, counters }) => {
    const call = currentCalls.find(({ threadId }) => threadId === thread.threadId);
    return { counters: withTimeSoFar(counters, thread.currentCounter, call ? secondsSoFar(call, until) : 0) };
  });
  return {
    id: raw.process,
    ...name,
    world: 0,
    executable: metadata.identity?.executable ?? '',
    architecture: metadata.identity?.architecture,
    state: stateOf(raw, metadata, currentCalls),
    exitCode: raw.exited ? raw.exitCode : null,
    mpi: mpiOf(metadata),
    probeFailures: [...metadata.failures, ...(stopped ? [explainStop(raw.stopErrno)] : [])],
    currentCalls,
    until,
    pendingRequests: requests.map(({ request }) => request),
    channels: channelsOf(raw, metadata),
    progress: raw.threads.reduce((sum, { calls }) => sum + calls, 0),
    blockedState: 'unproven',
    crash: null,
    lastCalls: lastCallsOf(raw, metadata),
    sites: siteTotals(timed, metadata),
    communicators: [...metadata.communicators.values()],
    metadata,
    dropped: raw.threads.reduce((sum, { thinned }) => sum + thinned, raw.evictedCalls),
    evicted: raw.evictedCalls,
    cut: raw.cutCaptures,
  };
}

/** The probe adds a call's time to its counter only when the call returns. */
function withTimeSoFar(
  counters: readonly RawCounter[],
  number: number,
  seconds: number,
): readonly RawCounter[] {
  const counter = counters[number - 1];
  return counter && seconds > 0
    ? counters.with(number - 1, { ...counter, seconds: counter.seconds + seconds })
    : counters;
}

function stateOf(
  raw: RawProcess,
  metadata: ProcessMetadata,
  currentCalls: readonly CurrentCall[],
): ProcessState {
  // A forked worker normally ends by `_exit`, or by its parent's signal while it waits for work.
  const wasIdleWorker = metadata.identity?.forked && currentCalls.length === 0 && raw.crash.length === 0;
  if (!raw.alive) return raw.exited || wasIdleWorker ? 'exited' : 'killed';
  if (raw.stopErrno !== 0) return 'unknown';
  return currentCalls.length > 0 ? 'in-call' : 'running';
}

function mpiOf({ starting, joined }: ProcessMetadata): MpiIdentity | null {
  if (!starting) return null;
  const { family, version, launcher, launch } = starting;
  return {
    family,
    library: nameOfMpi(version),
    worldSize: joined?.size ?? launcher?.size ?? 1,
    launchId: launch?.id ?? launcher?.job ?? '',
    command: launch?.command ?? [],
    cwd: launch?.cwd ?? '',
    // pytest adds the phase to the name.
    ...(launch?.test && { test: launch.test.replace(/ \((setup|call|teardown)\)$/, '') }),
    launcher: launcher ? { family: launcher.family, size: launcher.size } : null,
  };
}

function explainStop(errno: number): string {
  const { EOVERFLOW, ENOSPC, EDQUOT, EFBIG, ENOMEM, EMFILE } = constants.errno;
  if (errno === OVER_BUDGET)
    return `Recording stopped early, since the disk budget was spent; the job went on. ${RAISE_BUDGET}`;
  if (errno === EOVERFLOW) {
    return 'Recording stopped at the limit of 1,024 calling threads or 32,767 call sites; the job went on.';
  }
  const cause =
    errno === EDQUOT ? 'disk quota exceeded' : (getSystemErrorMap().get(-errno)?.[1] ?? `error ${errno}`);
  const remedies = new Map([
    [ENOSPC, ' Free some space, record to another disk, or lower the disk budget.'],
    [EDQUOT, ' Record to another disk, or lower the disk budget.'],
    [ENOMEM, ' Raise "ulimit -v", or give the job more memory.'],
    [EMFILE, ' Raise "ulimit -n".'],
    [EFBIG, ' Raise "ulimit -f", or lower the disk budget.'],
  ]);
  return `Recording stopped early (${cause}); the job went on.${remedies.get(errno) ?? ''}`;
}

function siteTotals(
  threads: readonly { counters: readonly RawCounter[] }[],
  metadata: ProcessMetadata,
): SiteTotals[] {
  const sites = new Map<string, { site: CallSite; rows: RawCounter[] }>();
  for (const { counters } of threads) {
    for (const counter of counters) {
      const site = metadata.site(counter.site);
      if (!site) metadata.damage.add('a counter names an unknown call site');
      if (!site || counter.calls + counter.bytesSent + counter.bytesReceived === 0) continue;
      const entry = sites.get(site.key);
      if (entry) entry.rows.push(counter);
      else sites.set(site.key, { site, rows: [counter] });
    }
  }
  return [...sites.values()].map(({ site, rows }) => {
    const { calls, bytesSent, bytesReceived, seconds } = rows.reduce(addTotals, NO_TOTALS);
    return { site, calls, bytesSent, bytesReceived, seconds, peers: peerTotals(rows) };
  });
}

/** Most sites have one row, and a large job has many sites. */
function peerTotals(rows: readonly RawCounter[]): SiteTotals['peers'] {
  const groups = rows.length === 1 ? [rows] : [...groupBy(rows, ({ peer }) => toPeer(peer)).values()];
  return groups.map((group) => {
    const { calls, bytesSent, bytesReceived, seconds } = group.reduce(addTotals, NO_TOTALS);
    return { peer: toPeer(group[0]?.peer ?? NO_PEER), calls, bytesSent, bytesReceived, seconds };
  });
}
