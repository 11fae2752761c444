import {
  arrayOf,
  complexOf,
  isValidWidth,
  scalarOf,
  structOf,
  type Encoding,
  type Field,
  type Layout,
} from '../../core/layout';
import { bitField, withUniqueNames } from '../../layout/declarations/fields';
import { withEnumerators } from '../../layout/enums';
import type { TypeEntry } from './schemas';

const MAX_DEPTH = 200;
const UNSIGNED_CHAR = 8;
const COMPLEX = 3;
/** By `DW_ATE_` constant. */
const ENCODINGS = new Map<number, Encoding>([
  [2, 'bool'],
  [COMPLEX, 'float'],
  [4, 'float'],
  [5, 'signed'],
  [6, 'signed'],
  [7, 'unsigned'],
  [UNSIGNED_CHAR, 'unsigned'],
  [0x10, 'unsigned'],
]);
const X87_NAMES = /long double|kind=10|_Float64x|__float80/;
const MISSING: TypeEntry = { kind: 'other', name: '' };

/** A name that only a standard library may use, such as `_M_start`. */
export function isReserved(name: string): boolean {
  return /^_[A-Z_]/.test(name);
}

export interface PointerMember {
  /** Member names and array indices, from the outside in. */
  readonly path: readonly (string | number)[];
  readonly pointer: TypeEntry;
  readonly inUnion: boolean;
}

/** The types of one module that have been read so far. */
export class TypeGraph {
  private readonly layouts = new Map<string, Layout>();

  constructor(private readonly entryOf: (id: string) => TypeEntry | undefined) {}

  /** Resolves typedefs and qualifiers. */
  underlying(id: string | undefined): TypeEntry {
    let entry = this.entryOf(id ?? '');
    for (let depth = 0; entry?.kind === 'alias' && depth < MAX_DEPTH; depth++)
      entry = this.entryOf(entry.target ?? '');
    return entry ?? MISSING;
  }

  /** A type's layout. Unsupported types become bytes; `void` and incomplete types have extent 0. */
  layoutOf(id: string | undefined, depth = 0): Layout {
    if (id === undefined || depth > MAX_DEPTH) return bytes(0);
    let layout = this.layouts.get(id);
    if (!layout) {
      // Only damaged information has a type that contains itself.
      this.layouts.set(id, bytes(0));
      layout = this.convert(this.entryOf(id) ?? MISSING, depth + 1);
      this.layouts.set(id, layout);
    }
    return layout;
  }

  /** One element, where the type is an array of a length that is known only at run time. */
  elementOf(id: string | undefined): Layout {
    let layout = this.layoutOf(id);
    while (layout.kind === 'array' && layout.extent === 0 && this.underlying(id).kind === 'array')
      layout = layout.element;
    return layout;
  }

  pointerAt(id: string, offset: number, depth = 0): PointerMember | null {
    const entry = this.underlying(id);
    if (['pointer', 'reference', 'descriptor'].includes(entry.kind)) {
      return offset === 0 ? { path: [], pointer: entry, inUnion: false } : null;
    }
    if (depth > MAX_DEPTH) return null;
    if (entry.kind === 'array' && entry.target) {
      const { extent } = this.layoutOf(entry.target);
      const inner = extent > 0 ? this.pointerAt(entry.target, offset % extent, depth + 1) : null;
      return inner && { ...inner, path: [Math.floor(offset / extent), ...inner.path] };
    }
    // Find the last member that covers the offset. Empty base classes cover nothing.
    const member = entry.members?.findLast(({ bitOffset, type }) => {
      const { size } = this.layoutOf(type);
      const reach = this.underlying(type).kind === 'descriptor' ? 1 : size && this.layoutOf(type).extent;
      return offset >= bitOffset / 8 && offset < bitOffset / 8 + reach;
    });
    const inner = member && this.pointerAt(member.type, offset - member.bitOffset / 8, depth + 1);
    if (!inner) return null;
    const path = member.name ? [member.name, ...inner.path] : inner.path;
    return { ...inner, path, inUnion: inner.inUnion || entry.kind === 'union' };
  }

  private convert(entry: TypeEntry, depth: number): Layout {
    const { kind, name, size = 0, target } = entry;
    switch (kind) {
      case 'alias': {
        const layout = this.layoutOf(target, depth);
        return name && !(layout.kind === 'struct' && layout.name) ? { ...layout, name } : layout;
      }
      case 'base':
        return baseLayout(entry);
      case 'enum': {
        const encoding = ENCODINGS.get(entry.encoding ?? 0) ?? 'signed';
        const integer = target ? this.layoutOf(target, depth) : scalarOrBytes(encoding, size, '');
        return withEnumerators({ ...integer, name: name || 'enum' }, entry.enumerators);
      }
      case 'pointer':
      case 'reference':
        return scalarOf('pointer', 8, name);
      case 'array':
        return (entry.dimensions ?? []).reduceRight<Layout>(
          (element, length) => arrayOf(element, length ?? 0),
          this.layoutOf(target, depth),
        );
      case 'string':
        return arrayOf(scalarOf('char', 1, 'character'), size);
      case 'struct':
      case 'union':
        return this.recordLayout(entry, depth);
      default:
        return bytes(size);
    }
  }

  private recordLayout({ kind, name, size = 0, members = [] }: TypeEntry, depth: number): Layout {
    const fields = members.flatMap((member): readonly Field[] => {
      const layout = this.layoutOf(member.type, depth);
      const offset = Math.floor(member.bitOffset / 8);
      if (member.bitWidth && member.bitWidth <= 64 && layout.kind === 'scalar') {
        return [bitField(member.name, layout, member.bitOffset, member.bitWidth, size)];
      }
      // The members of a base class or of an anonymous struct are the struct's own.
      if (!member.name && kind === 'struct' && layout.kind === 'struct' && layout.role === 'struct') {
        return layout.fields.map((field) => ({ ...field, offset: offset + field.offset }));
      }
      return [{ name: member.name, offset, layout }];
    });
    // std::array and std::complex wrap one member with a reserved name.
    const [only] = fields;
    if (only && fields.length === 1 && isReserved(only.name) && only.layout.extent === size)
      return only.layout;
    return structOf(
      name,
      withUniqueNames(fields.slice(0, 10_000)),
      size,
      kind === 'union' ? 'union' : 'struct',
    );
  }
}

function bytes(size: number): Layout {
  return arrayOf(scalarOf('byte', 1), size);
}

function scalarOrBytes(encoding: Encoding | undefined, size: number, name: string): Layout {
  return encoding && isValidWidth(encoding, size) ? scalarOf(encoding, size, name) : bytes(size);
}

function baseLayout({ name, size = 0, encoding = 0, architecture }: TypeEntry): Layout {
  if (name === 'char' && encoding === UNSIGNED_CHAR) return { ...scalarOf('char', 1, name), unsigned: true };
  if (name === 'char' || name === 'character(kind=1)') return scalarOf('char', 1, name);
  if (name === 'wchar_t') return scalarOrBytes('wchar', size, name);
  if (name === '__bf16') return bytes(size);
  const kind = X87_NAMES.test(name) && architecture !== 'aarch64' ? 'x87' : ENCODINGS.get(encoding);
  if (encoding !== COMPLEX) return scalarOrBytes(kind, size, name);
  const part = scalarOrBytes(kind, size / 2, '');
  return part.kind === 'scalar' ? complexOf(part, name) : bytes(size);
}
