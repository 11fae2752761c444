import { scalarOf, type Field, type ScalarLayout } from '../../core/layout';
import { withEnumerators } from '../enums';

/** A bit field in the fewest bytes that hold it, moved back if they would pass the struct's end. */
export function bitField(
  name: string,
  type: ScalarLayout,
  bitOffset: number,
  width: number,
  structSize: number,
): Field {
  const firstByte = Math.floor(bitOffset / 8);
  const size = [1, 2, 4, 8].find((bytes) => 8 * (firstByte + bytes) >= bitOffset + width) ?? 16;
  const offset = Math.max(0, Math.min(firstByte, structSize - size));
  const isUnsigned = type.encoding === 'unsigned' || type.unsigned;
  const encoding = type.encoding === 'bool' ? 'bool' : isUnsigned ? 'unsigned' : 'signed';
  const layout = { ...scalarOf(encoding, size, type.name), bits: { offset: bitOffset - 8 * offset, width } };
  return { name, offset, layout: withEnumerators(layout, type.enumerators) };
}

/** Anonymous members, and those of a base class that are hidden, get names of their own. */
export function withUniqueNames(fields: readonly Field[]): Field[] {
  const taken = new Set<string>();
  return fields.map((field, position) => {
    let name = field.name || 'anonymous';
    while (taken.has(name)) name += `_${position}`;
    taken.add(name);
    return { ...field, name };
  });
}
