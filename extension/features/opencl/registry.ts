import * as v from 'valibot';
import type { CallSite, FactLog } from '../../core/job';
import { countOf, formatCount, placeOf } from '../../core/wording';
import { Activity } from './activity';
import { openClFact, type FactNamed, type ObjectKind, type OpenClFact } from './facts';
import { MemoryUse } from './memory-use';
import { ObjectCollection, OpenClObject, siteOf, type Build } from './object';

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
      return `${count}${from} (${living}) counted but not listed: the recording's room for objects is used up.`;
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
  update(log: FactLog, limit = Infinity): boolean {
    const facts = log.about('opencl');
    for (const fact of facts.slice(this.taken, this.taken + limit)) {
      const parsed = v.safeParse(openClFact, fact);
      if (!parsed.success || !this.apply(parsed.output, log)) this.unreadable++;
      this.taken++;
    }
    return this.taken >= facts.length;
  }

  /** Returns false if the record contradicts earlier ones. */
  private apply(fact: OpenClFact, log: FactLog): boolean {
    if (fact.fact === 'opencl.created') return this.create(fact, log);
    if (fact.fact === 'opencl.unlisted') {
      const { kind, created, alive, sampled = false } = fact;
      const key = `${kind} ${fact.site ?? ''}`;
      this.unlistedBySite.set(key, { kind, site: siteOf(fact, log), created, alive, sampled });
      return true;
    }
    if (Activity.takes(fact)) {
      this.activity.add(fact, log);
      return true;
    }
    const object = this.byId.get(fact.id);
    // The object may be one that was counted but not recorded.
    if (!object && this.unlistedBySite.size > 0) return true;
    if (!object?.alive || object.refCount === null) return false;
    switch (fact.fact) {
      case 'opencl.references':
        object.refCount = fact.count;
        object.refCountSampled = fact.sampled ?? false;
        object.releasedAt = fact.count === 0 ? siteOf(fact, log) : null;
        break;
      case 'opencl.destroyed':
        object.releasedAt ??= siteOf(fact, log);
        object.destroy();
        this.destroyed++;
        this.memory.change(object, -1, fact.time);
        break;
      case 'opencl.source':
        object.source = fact.text;
        break;
      case 'opencl.build': {
        const { status, options = object.build?.options ?? '', files = [] } = fact;
        // The end of a build with a callback is seen at another call.
        const site = fact.options === undefined && object.build ? object.build.site : siteOf(fact, log);
        object.build = { status, options, log: fact.log ?? '', files, site };
        if (status === BUILD_ERROR) this.failedBuilds.push({ program: object, build: object.build });
      }
    }
    return true;
  }

  private create(fact: FactNamed<'created'>, log: FactLog): boolean {
    const parent = (fact.parent === undefined ? undefined : this.byId.get(fact.parent)) ?? null;
    if (this.byId.has(fact.id) || depthOf(parent) > MAX_DEPTH) return false;
    const devices = fact.properties?.devices?.flatMap((id) => this.byId.get(id) ?? []) ?? NO_DEVICES;
    const object = new OpenClObject(fact, parent, devices, this.roots, log);
    this.byId.set(fact.id, object);
    if (object.refCount !== null) this.counted++;
    if (object.kind === 'program') this.programs.push(object);
    this.memory.change(object, 1, fact.time);
    // The end of a build with a callback is not recorded, but creating a kernel proves that it succeeded.
    if (fact.kind === 'kernel' && parent?.build?.status === BUILD_IN_PROGRESS) {
      parent.build = { ...parent.build, status: BUILD_SUCCESS };
    }
    return true;
  }
}

const NO_DEVICES: readonly OpenClObject[] = [];

function depthOf(object: OpenClObject | null): number {
  return object ? 1 + depthOf(object.parent) : 0;
}
