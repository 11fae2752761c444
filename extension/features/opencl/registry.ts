import * as v from 'valibot';
import type { CallSite } from '../../core/call-site';
import type { MetadataLog } from '../../core/job';
import { countOf, formatCount, placeOf } from '../../core/wording';
import { Activity } from './activity';
import { MemoryUse } from './memory-use';
import { openClRecord, type RecordNamed, type ObjectKind, type OpenClRecord } from './metadata';
import { isMemory, ObjectCollection, OpenClObject, siteOf, type Build } from './object';

/** Objects from one call site that were counted but not recorded one by one. */
export interface Unlisted {
  readonly kind: ObjectKind;
  readonly site: CallSite | null;
  readonly created: number;
  readonly alive: number;
  /** The process did not get to write its final counts, so `created` is a lower bound. */
  readonly sampled: boolean;
}

const BUILD_SUCCESS = 0;
const BUILD_ERROR = -2;
const BUILD_IN_PROGRESS = -3;
/** The limit on nesting. The deepest real chain is platform, devices, context, buffer, sub-buffer, image. */
const MAX_DEPTH = 32;

/** The OpenCL objects of one process, built from its metadata records. */
export class ObjectRegistry {
  /** Platforms, and objects whose parent came from an extension function that the layer does not see. */
  readonly roots = new ObjectCollection();
  readonly activity = new Activity(this);
  readonly memory = new MemoryUse();
  readonly failedBuilds: { readonly program: OpenClObject; readonly build: Build }[] = [];
  readonly programs: OpenClObject[] = [];
  /** Memory objects whose variables are still to be looked up. */
  readonly unnamed: OpenClObject[] = [];
  private readonly byId = new Map<number, OpenClObject>();
  private readonly unlistedBySite = new Map<string, Unlisted>();
  private taken = 0;
  private unreadable = 0;
  private counted = 0;
  private destroyed = 0;

  /** Oldest first, so parents come before their children. */
  get objects(): Iterable<OpenClObject> {
    return this.byId.values();
  }

  /** Grows with every change. */
  get version(): number {
    return this.taken;
  }

  /** Counts of the recorded objects, without platforms and root devices, which are never released. */
  get totals(): { readonly alive: number; readonly released: number } {
    return { alive: this.counted - this.destroyed, released: this.destroyed };
  }

  get unlisted(): readonly Unlisted[] {
    return [...this.unlistedBySite.values()];
  }

  /** Notes on what is missing from the list. */
  get omissions(): string[] {
    const omissions = this.unlisted.map(({ kind, site, created, alive, sampled }) => {
      const count = `${sampled ? 'At least ' : ''}${countOf(created, `more ${kind}`)}`;
      const from = site ? ` from ${site.call} at ${placeOf(site)}` : '';
      const living = `${sampled && alive > 0 ? 'about ' : ''}${formatCount(alive)} alive`;
      return `${count}${from} (${living}) counted but not listed, to save time and disk space.`;
    });
    if (this.unreadable > 0) {
      omissions.push(`${countOf(this.unreadable, 'damaged OpenCL record')} could not be read.`);
    }
    return omissions;
  }

  get(id: number): OpenClObject | undefined {
    return this.byId.get(id);
  }

  /** Applies at most `limit` new metadata records. Returns true if none are left. */
  update(log: MetadataLog, limit = Infinity): boolean {
    const metadata = log.about('opencl');
    for (const record of metadata.slice(this.taken, this.taken + limit)) {
      const parsed = v.safeParse(openClRecord, record);
      if (!parsed.success || !this.apply(parsed.output, log)) this.unreadable++;
      this.taken++;
    }
    return this.taken >= metadata.length;
  }

  /** Returns false if the record contradicts earlier ones. */
  private apply(record: OpenClRecord, log: MetadataLog): boolean {
    if (record.fact === 'opencl.created') return this.create(record, log);
    if (record.fact === 'opencl.unlisted') {
      const { kind, created, alive, sampled = false } = record;
      const key = `${kind} ${record.site ?? ''}`;
      this.unlistedBySite.set(key, { kind, site: siteOf(record, log), created, alive, sampled });
      return true;
    }
    if (Activity.takes(record)) {
      this.activity.add(record, log);
      return true;
    }
    const object = this.byId.get(record.id);
    // The object may be one that was counted but not recorded.
    if (!object && this.unlistedBySite.size > 0) return true;
    if (!object?.alive || object.refCount === null) return false;
    switch (record.fact) {
      case 'opencl.references':
        object.refCount = record.count;
        object.refCountSampled = record.sampled ?? false;
        object.releasedAt = record.count === 0 ? siteOf(record, log) : null;
        break;
      case 'opencl.destroyed':
        object.releasedAt ??= siteOf(record, log);
        object.destroy();
        this.destroyed++;
        this.memory.change(object, -1, record.time);
        break;
      case 'opencl.source':
        object.source = record.text;
        break;
      case 'opencl.build': {
        const { status, options = object.build?.options ?? '', files = [] } = record;
        // The end of a build with a callback is seen at another call.
        const site = record.options === undefined && object.build ? object.build.site : siteOf(record, log);
        object.build = { status, options, log: record.log ?? '', files, site };
        if (status === BUILD_ERROR) this.failedBuilds.push({ program: object, build: object.build });
      }
    }
    return true;
  }

  private create(record: RecordNamed<'created'>, log: MetadataLog): boolean {
    const parent = (record.parent === undefined ? undefined : this.byId.get(record.parent)) ?? null;
    if (this.byId.has(record.id) || depthOf(parent) > MAX_DEPTH) return false;
    const devices = record.properties?.devices?.flatMap((id) => this.byId.get(id) ?? []) ?? NO_DEVICES;
    const object = new OpenClObject(record, parent, devices, this.roots, log);
    this.byId.set(record.id, object);
    if (object.refCount !== null) this.counted++;
    if (object.kind === 'program') this.programs.push(object);
    if (isMemory(object)) this.unnamed.push(object);
    this.memory.change(object, 1, record.time);
    // The end of a build with a callback is not recorded, but creating a kernel proves that it succeeded.
    if (record.kind === 'kernel' && parent?.build?.status === BUILD_IN_PROGRESS) {
      parent.build = { ...parent.build, status: BUILD_SUCCESS };
    }
    return true;
  }
}

const NO_DEVICES: readonly OpenClObject[] = [];

function depthOf(object: OpenClObject | null): number {
  return object ? 1 + depthOf(object.parent) : 0;
}
