import path from 'node:path';
import pLimit from 'p-limit';
import * as v from 'valibot';
import type { Architecture } from '../core/architecture';
import type { CallSite } from '../core/call-site';
import { remember } from '../core/collections';
import type { Datatype } from '../core/datatype';
import type { MetadataRecord, Process } from '../core/job';
import type { Layout } from '../core/layout';
import { Pacer } from '../core/pacer';
import type {
  AssignedVariable,
  BufferOrigin,
  DeclaredArgument,
  OriginOptions,
  ProgramType,
  ProgramTypes,
  UnitStructs,
  WrittenArgument,
} from '../core/program-types';
import type { CodeAddress } from '../core/source';
import { isFortran } from '../layout/variables/declaration-text';
import { ASSIGNED_VARIABLE, findAssignedVariable } from './debug-info/assigned-variable';
import { Binaries, fileKey, type ModuleIdentity } from './debug-info/binaries';
import { spellPath } from './debug-info/call-arguments';
import { declarationOf, declaredBuffer } from './debug-info/declared-argument';
import { findVariables } from './debug-info/find-variables';
import { FortranCallLines } from './debug-info/fortran/call-lines';
import { locationOf } from './debug-info/library-code';
import { ModuleInfo } from './debug-info/module-info';
import { ORIGIN_RECORD, ORIGIN_TOPIC, type PooledOrigin } from './debug-info/origin-record';
import { ownFramesOf, type OwnFrame } from './debug-info/own-frames';
import { FROM_FRAME, type NamedType } from './debug-info/schemas';
import { StoredTable } from './debug-info/stored-table';

const TYPES_FILE = 'types.json';
const MAX_KEPT_PER_UNIT = 100;
const MAX_UNITS = 4;

type Shape = Omit<BufferOrigin, 'address'>;

/** The frame that makes the call, if it is the user's own. */
function callingFrameOf({ frames: [frame], stack: [innermost] }: CallSite): CodeAddress | undefined {
  return innermost?.location && !innermost.library ? frame : undefined;
}

/** Reads variables and types from the job's binaries, and keeps in the recording whatever it read. */
export class TypeStore implements ProgramTypes {
  private readonly reported = new Set<string>();
  private readonly report = (problem: string): void => void this.reported.add(problem);
  private readonly binaries = new Binaries(this.report);
  private readonly fortranLines = new FortranCallLines(this.binaries);
  private readonly table: StoredTable<unknown>;
  private readonly modules = new Map<string, ModuleInfo>();
  private readonly origins = new Map<number, { recordsRead: number; found: readonly BufferOrigin[] }>();
  private readonly shapes = new Map<MetadataRecord, Shape | null>();
  private readonly assigned = new Map<string, Promise<AssignedVariable | null>>();
  private readonly mutex = pLimit(1);

  /** `startedAt` is the job's start, in milliseconds since 1970. */
  constructor(
    directory: string,
    private readonly startedAt: number,
  ) {
    this.table = new StoredTable(path.join(directory, TYPES_FILE), v.unknown(), this.report);
    void this.mutex(() => this.table.load());
  }

  get problems(): readonly string[] {
    return [...this.reported];
  }

  originsOf(process: Process, { signal, onProgress }: OriginOptions = {}): Promise<readonly BufferOrigin[]> {
    return this.exclusively(async () => {
      const { recordsRead, found } = this.origins.get(process.id) ?? { recordsRead: 0, found: [] };
      const metadata = process.metadata.about(ORIGIN_TOPIC).slice(recordsRead);
      if (metadata.length === 0) return found;
      const all = [...found];
      const pacer = new Pacer();
      let read = 0;
      for (const record of metadata) {
        if (signal?.aborted) break;
        onProgress?.(read / metadata.length);
        read++;
        if (pacer.due) await pacer.rest();
        const origin = await this.originOf(process, record);
        if (origin) all.push(origin);
      }
      this.origins.set(process.id, { recordsRead: recordsRead + read, found: all });
      return all;
    });
  }

  structsNear(site: CallSite, size: number): Promise<readonly UnitStructs[]> {
    return this.exclusively(async () => {
      const units: UnitStructs[] = [];
      for (const frame of await this.unitsOf(site)) {
        const module = this.moduleOf(frame);
        const structs: Layout[] = [];
        for (const type of await module.namedTypes(frame.offset)) {
          if (type.size === size && (await module.load(type.id)))
            structs.push(module.types.layoutOf(type.id));
        }
        units.push({ file: frame.file, structs });
      }
      return units;
    });
  }

  list(site: CallSite): Promise<readonly ProgramType[]> {
    return this.exclusively(async () => {
      const types = new Map<string, ProgramType>();
      for (const wholeModule of [false, true]) {
        for (const frame of await this.unitsOf(site)) {
          const module = this.moduleOf(frame);
          for (const type of await module.namedTypes(wholeModule ? null : frame.offset)) {
            const key = `${type.name} ${type.size} ${type.declaredAt.line}`;
            if (!types.has(key)) types.set(key, this.offer(module, type));
          }
        }
      }
      return [...types.values()];
    });
  }

  argumentsOf(site: CallSite): Promise<readonly WrittenArgument[]> {
    return this.mutex(async () => {
      const frame = callingFrameOf(site);
      if (!frame) return [];
      const { list, isFortran: fortran } = await this.moduleOf(frame).argumentsAt(frame.offset, site.call);
      return list.map(({ path: steps, literal, mayHaveGaps }) => ({
        name: spellPath(steps, fortran),
        literal,
        mayHaveGaps,
      }));
    });
  }

  declarationOf(site: CallSite, position: number): Promise<DeclaredArgument | null> {
    return this.mutex(async () => {
      const frame = callingFrameOf(site);
      return frame ? declarationOf(this.moduleOf(frame), frame.offset, site.call, position) : null;
    });
  }

  save(): Promise<void> {
    return this.mutex(() => this.table.save());
  }

  assignedAt(site: CallSite): Promise<AssignedVariable | null> {
    return remember(this.assigned, site.key, () =>
      this.exclusively(async () => {
        // The recording keeps the answer, since the source may be edited.
        const key = `assigned ${site.key}`;
        const stored = v.safeParse(ASSIGNED_VARIABLE, this.table.get(key));
        if (stored.success) return stored.output;
        const found = await findAssignedVariable(site, this.startedAt);
        if (found) this.table.set(key, found);
        return found;
      }),
    );
  }

  private offer(module: ModuleInfo, { id, name, size, declaredAt }: NamedType): ProgramType {
    const layout = (): Promise<Layout | null> =>
      this.exclusively(async () => ((await module.load(id)) ? module.types.layoutOf(id) : null));
    return { name, size, declaredAt: locationOf(declaredAt), layout };
  }

  private async originOf(
    { metadata, architecture }: Process,
    { address, rest }: Partial<PooledOrigin>,
  ): Promise<BufferOrigin | null> {
    if (!rest || typeof address !== 'bigint') return null;
    const [site, datatype] = [metadata.site(Number(rest.site)), metadata.datatype(Number(rest.datatype))];
    if (!site || !datatype) return null;
    let shape = this.shapes.get(rest);
    if (shape?.site !== site || shape.datatype !== datatype) {
      shape = await this.shapeOf(rest, site, datatype, architecture);
      this.shapes.set(rest, shape);
    }
    return shape && { ...shape, address };
  }

  private async shapeOf(
    raw: MetadataRecord,
    site: CallSite,
    datatype: Datatype,
    architecture?: Architecture,
  ): Promise<Shape | null> {
    const parsed = v.safeParse(ORIGIN_RECORD, raw);
    if (!parsed.success) return null;
    const record = parsed.output;
    const variables = await findVariables(record, site, (identity) => this.moduleOf(identity), architecture);
    const isLocal = record.frames[0]?.routes.some(
      ({ from, steps }) => from === FROM_FRAME && steps.length === 1,
    );
    const isUnnamedLocal = isLocal === true && variables.length === 0;
    const frame = callingFrameOf(site);
    const isNamed = variables.some(
      ({ depth, mention, overlaid }) => depth === 0 && mention !== 'absent' && !overlaid,
    );
    if (frame && !isNamed && isFortran(site.location?.file ?? ''))
      variables.unshift(...(await declaredBuffer(this.moduleOf(frame), site, record.direction, datatype)));
    if (datatype.kind === 'named' && datatype.size === 1) await this.keepTypesNear(site);
    const count = Number.isSafeInteger(record.count) && record.count >= 0 ? record.count : null;
    return { site, direction: record.direction, datatype, count, variables, isUnnamedLocal };
  }

  /** Caches the units' types: a byte buffer is likely to be viewed as one, perhaps without the binary. */
  private async keepTypesNear(site: CallSite): Promise<void> {
    for (const frame of await this.unitsOf(site)) {
      const module = this.moduleOf(frame);
      const types = await module.namedTypes(frame.offset);
      for (const { id } of types.slice(0, MAX_KEPT_PER_UNIT)) await module.load(id);
    }
  }

  /** One frame for each of the first compilation units that the user's frames lie in. */
  private async unitsOf(site: CallSite): Promise<OwnFrame[]> {
    const units = new Map<string, OwnFrame>();
    for (const frame of ownFramesOf(site)) {
      if (units.size === MAX_UNITS) break;
      const key = `${frame.module} ${(await this.moduleOf(frame).frameAt(frame.offset))?.unit ?? ''}`;
      if (!units.has(key)) units.set(key, frame);
    }
    return [...units.values()];
  }

  private moduleOf({ module, buildId }: ModuleIdentity): ModuleInfo {
    const key = fileKey({ module, buildId });
    const info =
      this.modules.get(key) ??
      new ModuleInfo({ module, buildId }, this.table, this.binaries, this.fortranLines);
    this.modules.set(key, info);
    return info;
  }

  /** One question at a time, so that nothing is read twice and a big module takes one worker thread. */
  private exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.mutex(async () => {
      const answer = await work();
      await this.table.save();
      return answer;
    });
  }
}
