import type { Architecture } from '../../core/architecture';
import { structOf, type Field, type Layout } from '../../core/layout';
import { bitField, withUniqueNames } from './fields';

export interface AlignedType {
  readonly layout: Layout;
  readonly alignment: number;
}

export interface Packing {
  readonly packed: boolean;
  /** From `aligned` or `alignas`; 0 if there is none. */
  readonly aligned: number;
}

export interface Member extends Packing {
  /** Empty for an anonymous struct or union, and for a bit field that only pads. */
  readonly name: string;
  readonly type: AlignedType;
  readonly bitWidth: number | null;
}

export interface RecordDefinition extends Packing {
  readonly name: string;
  readonly isUnion: boolean;
  /** From `#pragma pack`; 0 if there is none. */
  readonly maxAlignment: number;
  readonly members: readonly Member[];
  readonly architecture: Architecture;
}

export function roundUp(value: number, multiple: number): number {
  return Math.ceil(value / multiple) * multiple;
}

/** Places members as gcc does on Linux. */
export function layOutRecord(record: RecordDefinition): AlignedType {
  let [end, alignment] = [0, Math.max(1, record.aligned)];
  const placed = record.members.map((member) => {
    const { bit, needs } = place(member, record, record.isUnion ? 0 : end);
    end = Math.max(end, bit + (member.bitWidth ?? 8 * member.type.layout.extent));
    // On x86-64 alone, a bit field without a name does not align its struct.
    if (member.name || member.bitWidth === null || record.architecture !== 'x86_64')
      alignment = Math.max(alignment, needs);
    return { ...member, bit };
  });
  const size = roundUp(end / 8, alignment);
  const fields = placed.flatMap(({ name, type: { layout }, bitWidth, bit }): readonly Field[] => {
    if (bitWidth !== null)
      return name && layout.kind === 'scalar' ? [bitField(name, layout, bit, bitWidth, size)] : [];
    if (!name && !record.isUnion && layout.kind === 'struct' && layout.role === 'struct') {
      return layout.fields.map((field) => ({ ...field, offset: field.offset + bit / 8 }));
    }
    return layout.extent > 0 ? [{ name, offset: bit / 8, layout }] : [];
  });
  return {
    layout: structOf(record.name, withUniqueNames(fields), size, record.isUnion ? 'union' : 'struct'),
    alignment,
  };
}

/** The member's first bit at or after `from`, and the alignment that it requires of its struct. */
function place(member: Member, record: RecordDefinition, from: number): { bit: number; needs: number } {
  const { type, bitWidth, aligned } = member;
  const packed = member.packed || record.packed;
  const capped = (bytes: number): number => Math.min(bytes, record.maxAlignment || Infinity);
  if (bitWidth === null) {
    const needs = capped(Math.max(packed ? 1 : type.alignment, aligned));
    return { bit: roundUp(from, 8 * needs), needs };
  }
  const unit = 8 * type.alignment;
  if (bitWidth === 0) return { bit: roundUp(from, unit), needs: type.alignment };
  const start = aligned > 0 ? roundUp(from, 8 * capped(aligned)) : from;
  const straddles =
    !packed && record.maxAlignment === 0 && (start % unit) + bitWidth > 8 * type.layout.extent;
  const own = packed && record.maxAlignment === 0 ? 1 : type.alignment;
  return { bit: straddles ? roundUp(start, unit) : start, needs: capped(Math.max(own, aligned)) };
}
