import { createHash } from 'node:crypto';
import * as v from 'valibot';
import { isFortran } from '../../layout/variables/declaration-text';
import { moduleKey, type Binaries, type ModuleIdentity } from './binaries';
import { ARGUMENT, parseArguments } from './call-arguments';
import { CALL_TEXT, SourceFiles } from './call-text';
import type { FortranCallLines } from './fortran/call-lines';
import { isLibraryCode, isLibrarySource } from './library-code';
import {
  FRAME,
  NAMED_TYPES,
  NAMED_VARIABLES,
  PLACES,
  TYPE,
  TYPES_BY_ID,
  VARIABLE,
  VARIABLES,
  type Bases,
  type NamedType,
  type NamedVariable,
  type TypeEntry,
  type Variable,
} from './schemas';
import type { StoredTable } from './stored-table';
import { TypeGraph } from './type-graph';

/** Variables are stored by key, since the calls of one function share most of them. */
const VARIABLE_KEYS = v.array(v.string());
const CALL_FRAME = v.object({
  /** False in a library's header or run-time. */
  isUsers: v.boolean(),
  /** The function that optimised code says it calls, or empty. */
  callee: v.string(),
  unit: v.string(),
  text: v.nullable(CALL_TEXT),
  /** Null in a function that has many. */
  variables: v.nullable(VARIABLE_KEYS),
});
export type CallFrame = v.InferOutput<typeof CALL_FRAME>;

const CALL_ARGUMENTS = v.object({
  list: v.array(ARGUMENT),
  isFortran: v.boolean(),
  /** It is Fortran, and an integer literal certainly has four bytes. */
  hasNarrowIntegers: v.boolean(),
});
type CallArguments = v.InferOutput<typeof CALL_ARGUMENTS>;
const NO_ARGUMENTS: CallArguments = { list: [], isFortran: false, hasNarrowIntegers: false };

function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('base64url').slice(0, 12);
}

/** One module's debug information: from the recording if it is cached there, else from the binary. */
export class ModuleInfo {
  readonly types = new TypeGraph((id) => this.stored(`type ${id}`, TYPE));
  private readonly sources = new SourceFiles();
  private readonly validated = new Map<string, unknown>();

  constructor(
    private readonly identity: ModuleIdentity,
    private readonly table: StoredTable<unknown>,
    private readonly binaries: Binaries,
    private readonly fortranLines: FortranCallLines,
  ) {}

  frameAt(returnAddress: number): Promise<CallFrame | null> {
    return this.cached(`frame ${returnAddress}`, CALL_FRAME, async () => {
      const frame = await this.binaries.query(this.identity, FRAME, (reader) => reader.frame(returnAddress));
      if (!frame) return null;
      const places = await this.fortranLines.correct(
        { ...this.identity, offset: returnAddress },
        frame.places,
      );
      const own = places.filter((place) => !isLibraryCode(this.identity.module, place));
      const lines = own.filter(({ line }) => line > 0);
      return {
        isUsers: own.length > 0,
        callee: frame.callee,
        unit: frame.unit,
        text: lines.length > 0 ? await this.sources.callText(lines) : null,
        variables: frame.variables && this.keepOwn(frame.variables),
      };
    });
  }

  /** The frame's variables: at least those in registers, and at these offsets from its canonical address. */
  async variablesAt(returnAddress: number, offsets: readonly number[], bases: Bases): Promise<Variable[]> {
    const keys =
      (await this.frameAt(returnAddress))?.variables ??
      (await this.cached(`slots ${returnAddress} ${digest([offsets, bases])}`, VARIABLE_KEYS, async () => {
        const found = await this.binaries.query(this.identity, VARIABLES, (reader) =>
          reader.variables(returnAddress, offsets, bases),
        );
        return found && this.keepOwn(found);
      }));
    return keys?.flatMap((key) => this.stored(`variable ${key}`, VARIABLE) ?? []) ?? [];
  }

  /** The arguments of `call`, if the statement that the address returns to is the user's and makes that call. */
  async argumentsAt(returnAddress: number, call: string): Promise<CallArguments> {
    const found = await this.cached(`arguments ${returnAddress} ${call}`, CALL_ARGUMENTS, async () => {
      const { binaries, identity } = this;
      const places = await binaries.queryQuietly(identity, PLACES, (reader) => reader.places(returnAddress));
      const [place] = await this.fortranLines.correct({ ...identity, offset: returnAddress }, places ?? []);
      if (!place?.file || isLibraryCode(identity.module, place)) return places && NO_ARGUMENTS;
      const fortran = isFortran(place.file);
      const producer =
        (fortran
          ? await binaries.queryQuietly(identity, v.string(), (reader) => reader.producer(returnAddress))
          : '') ?? '';
      const statement = await this.sources.statement(place, producer);
      if (statement === null) return null;
      return {
        list: parseArguments(statement, call, fortran),
        isFortran: fortran,
        hasNarrowIntegers: /^GNU Fortran.* -/.test(producer) && !producer.includes('integer-8'),
      };
    });
    return found ?? NO_ARGUMENTS;
  }

  async variableNamed(returnAddress: number, name: string): Promise<NamedVariable | undefined> {
    const read = (): Promise<NamedVariable[] | null> =>
      this.binaries.queryQuietly(this.identity, NAMED_VARIABLES, (reader) =>
        reader.variableNamed(returnAddress, name),
      );
    return (await this.cached(`named ${returnAddress} ${name}`, NAMED_VARIABLES, read))?.[0];
  }

  async staticsAt(address: number): Promise<readonly Variable[]> {
    const read = (): Promise<Variable[] | null> =>
      this.binaries.query(this.identity, VARIABLES, (reader) => reader.statics(address));
    return (await this.cached(`statics ${address}`, VARIABLES, read)) ?? [];
  }

  /** The named types of the compilation unit that contains an address, or of the whole module for null. */
  async namedTypes(returnAddress: number | null): Promise<readonly NamedType[]> {
    const unit = returnAddress === null ? 'all' : (await this.frameAt(returnAddress))?.unit;
    if (!unit) return [];
    const found = await this.cached(`names ${unit}`, NAMED_TYPES, async () => {
      const all = await this.binaries.query(this.identity, NAMED_TYPES, (reader) =>
        reader.namedTypes(returnAddress),
      );
      return (
        all?.filter(({ declaredAt }) => declaredAt.file !== '' && !isLibrarySource(declaredAt.file)) ?? null
      );
    });
    return found ?? [];
  }

  /** Adds a type and its parts to `types`. False if it cannot be read. */
  async load(id: string): Promise<boolean> {
    const entry = await this.cached<TypeEntry>(`type ${id}`, TYPE, async () => {
      const parts = await this.binaries.query(this.identity, TYPES_BY_ID, (reader) => reader.type(id));
      for (const [part, found] of Object.entries(parts ?? {})) this.store(`type ${part}`, found);
      return parts?.[id] ?? null;
    });
    return entry !== null;
  }

  private keepOwn(variables: readonly Variable[]): string[] {
    return variables
      .filter(({ declaredAt }) => !isLibrarySource(declaredAt.file))
      .map((variable) => {
        const key = digest(variable);
        this.store(`variable ${key}`, variable);
        return key;
      });
  }

  private async cached<T>(
    key: string,
    schema: v.GenericSchema<unknown, T>,
    read: () => Promise<T | null>,
  ): Promise<T | null> {
    const known = this.stored(key, schema);
    if (known !== undefined) return known;
    const found = await read();
    if (found !== null) this.store(key, found);
    return found;
  }

  private stored<T>(key: string, schema: v.GenericSchema<unknown, T>): T | undefined {
    if (!this.validated.has(key)) {
      const entry = this.table.get(`${moduleKey(this.identity)} ${key}`);
      const parsed = entry === undefined ? undefined : v.safeParse(schema, entry);
      if (parsed?.success) this.validated.set(key, parsed.output);
    }
    return this.validated.get(key) as T | undefined;
  }

  private store(key: string, value: unknown): void {
    this.validated.set(key, value);
    this.table.set(`${moduleKey(this.identity)} ${key}`, value);
  }
}
