import type { CallSite, Peer } from '../../core/call-site';
import type { Communicator } from '../../core/handles';
import { type Process, hasEnded } from '../../core/job';
import type { ThreadEnds, TracedCall } from '../../core/trace';
import { countOf } from '../../core/wording';
import { lineKeyOf } from '../../core/sites';
import type { Execution, OpenClProcess } from '../opencl';
import { kindOf } from './call-kinds';
import type { Kind } from './kinds';

/** An out-of-order queue runs commands concurrently. They are shown on up to this many tracks. */
const MAX_TRACKS_PER_QUEUE = 16;
const OUT_OF_ORDER = 1;

/** A thread or a command queue. Its spans follow each other and never overlap. */
export interface Track {
  /** From 0, over the whole job. */
  readonly serial: number;
  /** A `Process.id`. */
  readonly process: number;
  readonly onDevice: boolean;
  readonly name: string;
  /** When its last span ended, and the ordinal of its last recorded call. */
  end: number;
  ordinal: number;
}

/** What all spans of one function or kernel and one source line share. */
export interface Region {
  readonly serial: number;
  readonly name: string;
  readonly kind: Kind | 'sampled';
  readonly site: CallSite | null;
}

export interface Span {
  readonly track: Track;
  readonly region: Region;
  readonly begin: number;
  readonly end: number;
  /** For a sampled stretch, how many calls it stands for; for a call that returned, its `callId`. */
  readonly value: number;
  readonly peer: Peer;
  readonly tag: number | null;
  readonly communicator: Communicator | null;
  readonly unfinished: boolean;
}

export const SAMPLED: Region = { serial: 0, name: 'calls not kept', kind: 'sampled', site: null };

export function plainSpan(track: Track, region: Region, begin: number, end: number, value: number): Span {
  return { track, region, begin, end, value, peer: null, tag: null, communicator: null, unfinished: false };
}

export function nameOf({ region, value }: Span): string {
  return region === SAMPLED ? `${countOf(value, 'call')} not kept` : region.name;
}

interface ProcessTracks {
  readonly threads: Track[];
  readonly queues: Map<number, Track[]>;
  executions: number;
}

/** Puts calls and commands on tracks. Each stretch of calls that were not kept gets one span. */
export class Spans {
  readonly tracks: Track[] = [];
  readonly regions: Region[] = [SAMPLED];
  private readonly regionsByKey = new Map<string, Region>();
  private readonly processes = new Map<number, ProcessTracks>();

  constructor(private readonly endsOf: (process: Process) => ThreadEnds) {}

  /** The call's span, preceded by one for any calls missing before it. Pass a process's calls in order. */
  ofCall(process: Process, call: TracedCall): Span[] {
    const track = this.threadOf(process, call.thread);
    // The clock's rate is refined as a job runs, which may set a later reading back by nanoseconds.
    const begin = Math.max(call.begin, track.end);
    const end = Math.max(call.end, begin);
    const { callId: value, peer, tag, communicator } = call;
    const region = this.regionOf(call.site);
    const span = { track, region, begin, end, value, peer, tag, communicator, unfinished: false };
    const missing = call.ordinal - track.ordinal - 1;
    const spans = missing > 0 ? [plainSpan(track, SAMPLED, track.end, begin, missing), span] : [span];
    track.end = end;
    track.ordinal = call.ordinal;
    return spans;
  }

  /**
   * The spans after the last recorded call: the calls that were not kept, and unfinished calls, which last until
   * `now` or the rank's end.
   */
  ofEnds(process: Process, now: number): Span[] {
    return this.endsOf(process).threads.flatMap(
      ({ returned, returnedAt, mayLackCalls, unfinished }, thread) => {
        const track = this.threadOf(process, thread);
        const begin = Math.max(track.end, unfinished?.begin ?? returnedAt);
        const missing = mayLackCalls ? returned - track.ordinal : 0;
        const spans = missing > 0 ? [plainSpan(track, SAMPLED, track.end, begin, missing)] : [];
        // If the rank has stopped recording, the call's duration is unknown.
        if (!unfinished || process.state === 'unknown') return spans;
        const { site, peer, tag, communicator } = unfinished;
        const end = Math.max(begin, hasEnded(process) ? process.until : now);
        const span = plainSpan(track, this.regionOf(site), begin, end, 0);
        return [...spans, { ...span, peer, tag, communicator, unfinished: true }];
      },
    );
  }

  /** The OpenCL commands that have ended since the last call of this method. */
  *ofCommands({ process, registry }: OpenClProcess): Generator<Span> {
    const own = this.tracksOf(process);
    const { startTime } = this.endsOf(process);
    for (let next; (next = registry.activity.executions[own.executions]);) {
      own.executions++;
      const { queue } = next.command;
      const mayOverlap = ((registry.get(queue)?.properties.flags ?? 0) & OUT_OF_ORDER) !== 0;
      const middle = startTime + (next.begin + next.end) / 2;
      const track = this.queueOf(process, queue, mayOverlap ? middle : Infinity);
      // The command's duration is exact, but its start is too early by the time that the driver took to accept it.
      const begin = Math.max(track.end, startTime + next.begin);
      track.end = begin + next.end - next.begin;
      yield plainSpan(track, this.regionOfCommand(next), begin, track.end, 0);
    }
  }

  threadOf(process: Process, thread: number): Track {
    return (this.tracksOf(process).threads[thread] ??= this.addTrack(process, false, `thread ${thread}`));
  }

  private regionOf(site: CallSite): Region {
    const key = lineKeyOf(site);
    return this.regionsByKey.get(key) ?? this.addRegion(key, site.call, kindOf(site), site);
  }

  private regionOfCommand({ command: { object, site, launch } }: Execution): Region {
    const isKernel = launch !== undefined;
    const name = isKernel
      ? (object?.properties.name ?? 'kernel')
      : (site?.call.replace('clEnqueue', '') ?? 'transfer');
    const key = `${name}\0${site ? lineKeyOf(site) : ''}`;
    return this.regionsByKey.get(key) ?? this.addRegion(key, name, isKernel ? 'kernel' : 'transfer', site);
  }

  /**
   * A free track of the queue. Commands' times are rough, so two that overlap by less than half are taken to be
   * consecutive.
   */
  private queueOf(process: Process, queue: number, middle: number): Track {
    const { queues } = this.tracksOf(process);
    const tracks = queues.get(queue) ?? [];
    queues.set(queue, tracks);
    const free = tracks.find(({ end }) => end <= middle) ?? tracks[MAX_TRACKS_PER_QUEUE - 1];
    if (free) return free;
    const name = `queue ${[...queues.keys()].indexOf(queue)}${tracks.length > 0 ? ` (${tracks.length + 1})` : ''}`;
    const track = this.addTrack(process, true, name);
    tracks.push(track);
    return track;
  }

  private tracksOf({ id }: Process): ProcessTracks {
    let own = this.processes.get(id);
    if (!own) this.processes.set(id, (own = { threads: [], queues: new Map(), executions: 0 }));
    return own;
  }

  private addTrack(process: Process, onDevice: boolean, name: string): Track {
    const end = this.endsOf(process).startTime;
    const track = { serial: this.tracks.length, process: process.id, onDevice, name, end, ordinal: 0 };
    this.tracks.push(track);
    return track;
  }

  private addRegion(key: string, name: string, kind: Kind, site: CallSite | null): Region {
    const region = { serial: this.regions.length, name, kind, site };
    this.regions.push(region);
    this.regionsByKey.set(key, region);
    return region;
  }
}
