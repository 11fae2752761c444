import { arrayOf, structOf, type Field, type Layout } from '../../core/layout';
import type { UserError } from '../../core/user-error';
import { typeOfCode } from './dtype-codes';
import { checkLength, errorAt, withinLimits } from './limits';
import { parseLiteral, type Literal } from './python-literal';
import { roundUp, type AlignedType } from './record-layout';

/** One item of `f8, (2,3)i4, 3u1`: byte order, shape, code. */
const ITEM = /\s*([<>=|]?)\s*(\([\d,\s]*\)|\d*)\s*([<>=|]?[\w?]+(?:\[\w+\])?)\s*(,|$)/gy;
const PYTHON = /^\s*([[{'"#]|\(\s*[^\d\s]|[\w.]+\s*[(=]|\w+\.)/;

interface DtypeField {
  readonly name: string;
  readonly type: AlignedType;
  readonly offset?: number;
}

/** Whatever `numpy.dtype` takes or prints, except for Python objects. */
export function parseDtype(text: string): Layout {
  checkLength(text);
  const literal: Literal = PYTHON.test(text)
    ? parseLiteral(text)
    : { kind: 'string', text: text.trim(), line: 1 };
  const { layout } = typeOf(literal, false);
  if (layout.extent === 0)
    throw errorAt(literal.line, 'the dtype has no data.', 'Give it a field or a size.');
  return withinLimits(layout, literal.line);
}

function typeOf(literal: Literal, align: boolean): AlignedType {
  switch (literal.kind) {
    case 'string':
      return fromString(literal.text, align, literal.line);
    case 'name':
      return fromCode(literal.text.replace(/^\w+\./, ''), literal.line);
    case 'list':
      return record(
        literal.items.map((item) => listedField(item, align)),
        align,
        literal.line,
      );
    case 'dict':
      return fromDict(literal.entries, align, literal.line);
    case 'tuple':
      return shaped(literal.items[0], literal.items[1], align, literal.line);
    case 'call': {
      const [type, flag = literal.entries.get('align')] = literal.items;
      return shaped(type, undefined, isTrue(flag), literal.line);
    }
    case 'number':
      throw malformed(literal.line, 'a type');
  }
}

function fromCode(code: string, line: number): AlignedType {
  const type = typeOfCode(code);
  if (type) return type;
  const cause = /^[<>=|]?(O\d*|object_?)$/.test(code)
    ? 'Python objects are not data that can be shown.'
    : `"${code.slice(0, 40)}" is not a NumPy type.`;
  throw errorAt(line, cause, 'Use a code such as <f8, i4 or S16, or a name such as float64.');
}

function fromString(text: string, align: boolean, line: number): AlignedType {
  const tidy = text.trim().replace(/\s+/g, ' ');
  const items = [...tidy.matchAll(ITEM)];
  if (items.map(([whole]) => whole).join('') !== tidy) return fromCode(text, line);
  const types = items.map(([, order = '', shape = '', code = '']) =>
    withShape(fromCode(order + code, line), (shape.match(/\d+/g) ?? []).map(Number), line),
  );
  const [only] = types;
  return only && types.length === 1
    ? only
    : record(
        types.map((type) => ({ name: '', type })),
        align,
        line,
      );
}

function shaped(
  type: Literal | undefined,
  shape: Literal | undefined,
  align: boolean,
  line: number,
): AlignedType {
  if (!type) throw malformed(line, 'a type');
  // For text, `('S', 10)` gives the length.
  const code = 'text' in type ? /^(?:\w+\.)?([<>=|]?[SUV]|str|bytes)_?$/.exec(type.text)?.[1] : undefined;
  if (code && shape)
    return fromCode(`${code.replace('str', 'U').replace('bytes', 'S')}${numberOf(shape)}`, line);
  const lengths = shape ? ('items' in shape ? shape.items : [shape]).map(numberOf) : [];
  return withShape(typeOf(type, align), lengths, line);
}

function withShape(
  { layout, alignment }: AlignedType,
  lengths: readonly number[],
  line: number,
): AlignedType {
  return {
    layout: lengths.reduceRight((element, length) => withinLimits(arrayOf(element, length), line), layout),
    alignment,
  };
}

function listedField(item: Literal, align: boolean): DtypeField {
  const [label, type, shape, extra] = item.kind === 'tuple' ? item.items : [];
  // A name may come with a title before it.
  const name = label?.kind === 'tuple' ? label.items[1] : label;
  if (name?.kind !== 'string' || extra)
    throw malformed(item.line, "a field such as ('x', 'f8') or ('v', 'f4', (3,))");
  return { name: name.text, type: shaped(type, shape, align, item.line) };
}

function fromDict(entries: ReadonlyMap<string, Literal>, align: boolean, line: number): AlignedType {
  const listOf = (key: string): readonly Literal[] | undefined => {
    const value = entries.get(key);
    return value && 'items' in value ? value.items : undefined;
  };
  const [names, formats, offsets] = [listOf('names'), listOf('formats'), listOf('offsets')];
  if (!names || !formats) {
    const fields = [...entries.keys()].map((name) => {
      const [type, offset] = listOf(name) ?? [];
      if (!type || !offset) throw malformed(line, "'names' and 'formats', or fields such as 'x': ('f8', 0)");
      return { name, type: typeOf(type, align), offset: numberOf(offset) };
    });
    return record(
      fields.sort((a, b) => a.offset - b.offset),
      align,
      line,
    );
  }
  if (formats.length !== names.length || (offsets && offsets.length !== names.length))
    throw malformed(line, 'as many formats and offsets as names');
  const aligned = align || isTrue(entries.get('aligned'));
  const fields = names.map((name, index) => {
    if (name.kind !== 'string') throw malformed(name.line, 'a name in quotes');
    const offset = offsets?.[index];
    return {
      name: name.text,
      type: shaped(formats[index], undefined, aligned, line),
      offset: offset && numberOf(offset),
    };
  });
  const size = entries.get('itemsize');
  return record(fields, aligned, line, size && numberOf(size));
}

function record(given: readonly DtypeField[], align: boolean, line: number, itemSize?: number): AlignedType {
  const fields = new Map<string, Field>();
  let [end, alignment] = [0, 1];
  for (const [position, field] of given.entries()) {
    const { layout } = field.type;
    const needs = align ? field.type.alignment : 1;
    const { offset = roundUp(end, needs) } = field;
    const name = field.name || `f${position}`;
    if (fields.has(name)) throw errorAt(line, `two fields are named ${name}.`, 'Rename one.');
    fields.set(name, { name, offset, layout });
    [end, alignment] = [Math.max(end, offset + layout.extent), Math.max(alignment, needs)];
  }
  if (itemSize !== undefined && itemSize < end)
    throw errorAt(line, `the fields take ${end} bytes, but itemsize is ${itemSize}.`, 'Raise itemsize.');
  return {
    layout: withinLimits(structOf('', [...fields.values()], itemSize ?? roundUp(end, alignment)), line),
    alignment,
  };
}

function numberOf(literal: Literal): number {
  if (literal.kind !== 'number') throw malformed(literal.line, 'a whole number');
  return Number(literal.text);
}

function isTrue(literal: Literal | undefined): boolean {
  return literal !== undefined && 'text' in literal && /^(True|1)$/.test(literal.text);
}

function malformed(line: number, wanted: string): UserError {
  return errorAt(line, `this is not a dtype.`, `NumPy expects ${wanted} here.`);
}
