import type { CallSite } from '../../core/call-site';
import type { MetadataLog } from '../../core/job';
import type { AssignedVariable } from '../../core/program-types';
import type { SourceLocation } from '../../core/source';
import { placeOf } from '../../core/wording';
import type { RecordNamed, ObjectKind, Properties } from './metadata';

export interface Build {
  /** `CL_PROGRAM_BUILD_STATUS`. */
  readonly status: number;
  readonly options: string;
  readonly log: string;
  /** After a failed build, or under `--check-kernels`, the files that were found to make up the source. */
  readonly files: NonNullable<RecordNamed<'build'>['files']>;
  readonly site: CallSite | null;
}

/** The objects of one kind that one source line created under one parent, oldest first. */
export interface SiteObjects {
  readonly kind: ObjectKind;
  readonly site: CallSite | null;
  readonly all: readonly OpenClObject[];
  readonly alive: ReadonlySet<OpenClObject>;
}

/** The children of an object, or the root objects of a process, grouped by kind and creation site. */
export class ObjectCollection {
  private readonly byPlace = new Map<
    string,
    SiteObjects & { readonly all: OpenClObject[]; readonly alive: Set<OpenClObject> }
  >();

  get bySite(): ReadonlyMap<string, SiteObjects> {
    return this.byPlace;
  }

  /** Returns the set that holds the object for as long as it is alive. */
  add(object: OpenClObject): Set<OpenClObject> {
    const { kind, site } = object;
    const place = site?.location ? `${site.location.file}:${site.location.line}` : site && placeOf(site);
    const key = `${kind} ${site?.call ?? ''} ${place ?? ''}`;
    const siteObjects = this.byPlace.get(key) ?? { kind, site, all: [], alive: new Set() };
    this.byPlace.set(key, siteObjects);
    siteObjects.all.push(object);
    return siteObjects.alive.add(object);
  }
}

/** One OpenCL object of one process. Only its registry changes it. */
export class OpenClObject {
  /** Unique within the process. A handle is not, since drivers reuse handles immediately. */
  readonly id: number;
  readonly kind: ObjectKind;
  readonly handle: bigint;
  /** The call that created it; for a platform or root device, the first call that returned it. */
  readonly site: CallSite | null;
  /** For a context, the object itself. Platforms and devices have none. */
  readonly context: OpenClObject | null;
  readonly platform: OpenClObject | null;
  readonly properties: Properties;
  /** The references that the program holds; null for platforms and root devices, which are not counted. */
  refCount: number | null;
  /** True if the count changes so often that it is sampled, so `refCount` may be out of date. */
  refCountSampled = false;
  /** The call that released the program's last reference. */
  releasedAt: CallSite | null = null;
  /** For a memory object: the variable that the source gives it to. */
  variable: AssignedVariable | null = null;
  build: Build | null = null;
  /** A program's OpenCL C text. */
  source: string | null = null;
  /** Null until the first child is created; most objects have none. */
  children: ObjectCollection | null = null;
  private readonly aliveSiblings: Set<OpenClObject>;

  constructor(
    record: RecordNamed<'created'>,
    readonly parent: OpenClObject | null,
    /** A context's devices, of which the first is its parent; a queue's device. */
    readonly devices: readonly OpenClObject[],
    roots: ObjectCollection,
    log: MetadataLog,
  ) {
    this.id = record.id;
    this.kind = record.kind;
    this.handle = BigInt(record.handle);
    this.site = siteOf(record, log);
    this.context = record.kind === 'context' ? this : (parent?.context ?? null);
    this.platform = record.kind === 'platform' ? this : (parent?.platform ?? null);
    this.properties = record.properties ?? NO_PROPERTIES;
    const permanent = record.kind === 'platform' || (record.kind === 'device' && parent?.kind !== 'device');
    this.refCount = permanent ? null : 1;
    this.aliveSiblings = (parent ? (parent.children ??= new ObjectCollection()) : roots).add(this);
  }

  /** The program holds it, or holds an object that keeps it alive, as a kernel does its program. */
  get alive(): boolean {
    return this.aliveSiblings.has(this);
  }

  /** The line that gives it to its variable, which may call a helper; else the line of its site. */
  get createdAt(): SourceLocation | null {
    return this.variable?.location ?? this.site?.location ?? null;
  }

  get handleText(): string {
    return `0x${this.handle.toString(16)}`;
  }

  destroy(): void {
    this.refCount = 0;
    this.refCountSampled = false;
    this.aliveSiblings.delete(this);
  }

  /** `buffer 0x55e1c0 in context 0x55d2a0`. */
  toString(): string {
    const own = `${this.kind} ${this.handleText}`;
    return this.context && this.context !== this ? `${own} in ${this.context.toString()}` : own;
  }
}

const NO_PROPERTIES: Properties = {};

export function isMemory({ kind }: OpenClObject): boolean {
  return kind === 'buffer' || kind === 'image' || kind === 'pipe' || kind === 'svm';
}

export function siteOf({ site }: { readonly site?: number | undefined }, log: MetadataLog): CallSite | null {
  return (site === undefined ? undefined : log.site(site)) ?? null;
}
