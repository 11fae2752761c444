import type { CallSite } from '../../core/call-site';
import type { Capture, CapturePage, CaptureQuery } from '../../core/capture';
import type { NamedDatatype } from '../../core/datatype';
import type { Process } from '../../core/job';
import { typeNameOf, type Layout } from '../../core/layout';
import { asksAbout, pageOf } from '../../core/memory-captures';
import type { ProgramTypes } from '../../core/program-types';
import type { Recording } from '../../core/recording';
import { countOf, formatCount } from '../../core/wording';
import type { Snapshot } from './activity';
import { parametersOf } from './arguments';
import { titleOf } from './describe';
import { isMemory, type OpenClObject } from './object';
import { pairBuffers } from './pairing';
import { openClProcessesOf, type OpenClProcess } from './processes';
import type { ObjectRegistry } from './registry';
import type { Parameter } from './signature';

export interface SnapshotSource {
  read(process: Process, file: number, offset: number, length: number): Promise<Uint8Array | null>;
  isWatched(kernel: string): boolean;
  watch(kernel: string, watched: boolean): Promise<void>;
}

interface Entry extends OpenClProcess {
  readonly object: OpenClObject;
  readonly site: CallSite;
}

const BYTE: NamedDatatype = { kind: 'named', name: 'bytes', size: 1, lowerBound: 0, extent: 1 };
const SKIPPED = {
  mapped: 'the program had it mapped',
  overtaken: 'a later command might have changed it meanwhile',
  backlog: 'too many copies were under way',
  budget: 'the disk budget had no room',
  failed: 'the driver did not complete the read',
};

/** `after launch 12 of advance`. */
export function occasionOf({ activity }: ObjectRegistry, { command: number, before }: Snapshot): string {
  const { launch, object, site } = activity.command(number) ?? {};
  const what = launch
    ? `launch ${formatCount(launch)} of ${object?.properties.name ?? 'a kernel'}`
    : (site?.call ?? 'a failed launch');
  return `${before ? 'before' : 'after'} ${what}`;
}

/** When its command was enqueued, in seconds since the job started. */
export function timeOf(
  recording: Recording,
  { process, registry }: OpenClProcess,
  snapshot: Snapshot,
): number {
  return (
    recording.threadEnds(process).startTime + (registry.activity.command(snapshot.command)?.time ?? 0) / 1e6
  );
}

/** Notes on why some snapshots of an object are missing. */
export function skippedNotes({ activity }: ObjectRegistry, object: OpenClObject): string[] {
  const snapshots = activity.snapshots.get(object) ?? [];
  return Object.entries(SKIPPED).flatMap(([reason, words]) => {
    const count = snapshots.filter(({ skipped }) => skipped === reason).length;
    return count === 0
      ? []
      : `${countOf(count, 'snapshot')} ${count === 1 ? 'was' : 'were'} left out because ${words}.`;
  });
}

/** The kernel parameter that best describes a memory object's contents: the one with the largest element. */
export function parameterFor({ activity }: ObjectRegistry, object: OpenClObject): Parameter | undefined {
  const parameters = activity
    .bindingsOf(object)
    .flatMap(({ kernel, index }) => parametersOf(kernel)[index] ?? []);
  return parameters.toSorted((a, b) => (b.layout()?.extent ?? 0) - (a.layout()?.extent ?? 0))[0];
}

/** A memory object's variable in the program, or else its name in a kernel. */
export function nameOf(registry: ObjectRegistry, object: OpenClObject): string | undefined {
  return object.variable?.name ?? (isMemory(object) ? parameterFor(registry, object)?.name : undefined);
}

/** Adapts snapshots for the buffer panel, as a recording in which each device buffer is a call site. */
export class DeviceMemory {
  readonly recording: Recording;
  private entries: readonly Entry[] = [];
  private processes: readonly Process[] = [];
  private readonly awaited = new Set<OpenClObject>();
  /** Buffers may be paired differently as a job runs. A key then stays with the buffer it was created for. */
  private readonly assignedKeys = new Map<OpenClObject, { key: string; age: number }>();

  constructor(
    private readonly real: Recording,
    private readonly source: SnapshotSource,
  ) {
    const overrides: Partial<Recording> = {
      types: this.types(),
      captures: (query) => Promise.resolve(this.captures(query)),
      payload: ({ process, id, capturedSize }, offset = 0, length = Infinity) =>
        source.read(process, id, offset, Math.min(length, capturedSize - offset)),
      isWatched: (key) => this.kernelsAt(key).some((kernel) => source.isWatched(kernel)),
      watch: async (key, watched) => {
        for (const kernel of this.kernelsAt(key)) await source.watch(kernel, watched);
      },
    };
    this.recording = Object.assign(Object.create(real) as Recording, overrides);
    Object.defineProperty(this.recording, 'snapshot', {
      get: () => ({ ...real.snapshot, processes: this.processes }),
    });
  }

  /** Lists a buffer even if no snapshot of it has come yet, and returns the key of its site. */
  async include(object: OpenClObject): Promise<string | undefined> {
    this.awaited.add(object);
    await this.update();
    return this.entries.find((entry) => entry.object === object)?.site.key;
  }

  async update(): Promise<void> {
    const entries: Entry[] = [];
    const clProcesses = await openClProcessesOf(this.real);
    const keys = this.keysOf(clProcesses);
    this.processes = clProcesses.map(({ process: real, registry }) => {
      const own = [...this.awaited].filter((object) => registry.get(object.id) === object);
      const buffers = [...new Set([...registry.activity.snapshots.keys(), ...own])].filter(
        ({ kind }) => kind === 'buffer',
      );
      const sites = buffers.map((object) => {
        const calls = keptOf(registry, object).length;
        return {
          object,
          site: siteOf(registry, object, keys.get(object) ?? ''),
          calls,
          bytesSent: 0,
          bytesReceived: calls,
          seconds: 0,
          peers: [],
        };
      });
      const process = { ...real, sites, dropped: 0 };
      entries.push(...sites.map(({ object, site }) => ({ process, registry, object, site })));
      return process;
    });
    this.entries = entries;
  }

  entryAt(siteKey: string, processId?: number): Entry | undefined {
    return this.entries.find(
      ({ site, process }) => site.key === siteKey && (processId ?? process.id) === process.id,
    );
  }

  /** The type that a kernel gives the buffer. */
  layoutAt(siteKey: string): Layout | null {
    const entry = this.entryAt(siteKey);
    return (entry && parameterFor(entry.registry, entry.object)?.layout()) ?? null;
  }

  /** Each buffer's site key, which it shares with the matching buffers on other ranks. */
  private keysOf(clProcesses: readonly OpenClProcess[]): Map<OpenClObject, string> {
    const keys = new Map<OpenClObject, string>();
    for (const group of pairBuffers(clProcesses)) {
      const listed = group.filter(
        ({ registry, object }) => this.awaited.has(object) || registry.activity.snapshots.has(object),
      );
      const [first] = listed;
      if (!first) continue;
      let [held] = listed
        .flatMap(({ object }) => this.assignedKeys.get(object) ?? [])
        .sort((a, b) => a.age - b.age);
      if (!held) {
        const { object, process } = first;
        // The key is the same in the next run, so that the buffer keeps its settings. Only a rank may repeat.
        const key = `device ${object.site?.key ?? ''} ${process.world} ${process.rank} ${object.id}`;
        const isTaken = [...this.assignedKeys.values()].some((other) => other.key === key);
        held = { key: isTaken ? `${key} ${process.id}` : key, age: this.assignedKeys.size };
        this.assignedKeys.set(object, held);
      }
      for (const { object } of listed) keys.set(object, held.key);
    }
    return keys;
  }

  private kernelsAt(siteKey: string): string[] {
    const entry = this.entryAt(siteKey);
    return (
      entry?.registry.activity
        .bindingsOf(entry.object)
        .flatMap(({ kernel }) => kernel.properties.name ?? []) ?? []
    );
  }

  private types(): ProgramTypes {
    const { types } = this.real;
    const list: ProgramTypes['list'] = async (site) => {
      const layout = this.layoutAt(site.key);
      const own = layout && {
        name: deviceNameOf(layout),
        size: layout.extent,
        declaredAt: null,
        layout: () => Promise.resolve(layout),
      };
      return [...(own ? [own] : []), ...(await types.list(site))];
    };
    return Object.assign(Object.create(types) as ProgramTypes, {
      list,
      originsOf: () => Promise.resolve([]),
    });
  }

  private captures(query: CaptureQuery): CapturePage {
    const matches = this.entries
      .filter((entry) => asksAbout(query, entry))
      .flatMap((entry) =>
        keptOf(entry.registry, entry.object).map((snapshot, index) => ({ entry, snapshot, index })),
      )
      .filter(({ snapshot }) => query.id === undefined || snapshot.file === query.id);
    return pageOf(matches, query, ({ entry, snapshot, index }) =>
      captureOf(entry, snapshot, index, timeOf(this.real, entry, snapshot)),
    );
  }
}

/** The name of a device type. It has a suffix because the host often has a struct of the same name. */
export function deviceNameOf(layout: Layout): string {
  return `${typeNameOf(layout)} (on the device)`;
}

export function keptOf({ activity }: ObjectRegistry, object: OpenClObject): Snapshot[] {
  return activity.snapshots.get(object)?.filter(({ file }) => file !== undefined) ?? [];
}

function siteOf(registry: ObjectRegistry, object: OpenClObject, key: string): CallSite {
  const name = nameOf(registry, object);
  const call = name ? `${name} (${titleOf(object)})` : titleOf(object);
  return { frames: [], stack: [], caller: null, ...object.site, location: object.createdAt, key, call };
}

function captureOf(
  { process, object, site }: Entry,
  snapshot: Snapshot,
  index: number,
  time: number,
): Capture {
  const size = object.properties.size ?? 0;
  return {
    process,
    site,
    id: snapshot.file ?? 0,
    callId: snapshot.file ?? 0,
    callNumber: index + 1,
    direction: 'receive',
    time,
    communicator: null,
    sequence: 0,
    peer: null,
    tag: null,
    operator: null,
    inPlace: false,
    address: object.handle,
    datatype: BYTE,
    count: size,
    size,
    capturedSize: Math.min(size, snapshot.size ?? 0),
    blocks: [],
  };
}
