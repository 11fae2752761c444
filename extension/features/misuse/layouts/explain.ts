import { typeNameOf, type Layout, type ScalarLayout } from '../../../core/layout';
import { countOf, formatCount } from '../../../core/wording';
import { memoryLayout } from '../../../layout/datatype-layout';
import { isFloating } from '../../../layout/scalars';
import { isFortran, spellFortranType, spellType } from '../../../layout/variables/declaration-text';
import type { Clash } from '../../../layout/variables/fit';
import { cellOf, type Span } from '../../../layout/variables/objects';
import type { TypedVariable } from '../../../layout/variables/variable-memory';
import type { Mismatch } from './find-mismatch';

const SHOWN_FIELDS = 8;

/** What is wrong, both layouts, and the remedy. */
export function explain(mismatch: Mismatch): string {
  const { origin, variable, fault } = mismatch;
  const sent = memoryLayout(origin.datatype);
  const layouts = `Datatype: ${outline(sent)}, extent ${formatCount(sent.extent)}. Variable: ${outlineOf(variable)}.`;
  const { call } = origin.site;
  switch (fault.kind) {
    case 'field':
      return `${call}: ${clashText(mismatch, fault.clash)} ${layouts} ${clashRemedy(sent)}`;
    case 'extent': {
      const [element, size] = [spell(variable, fault.element), formatCount(fault.element.extent)];
      return (
        `${call}: the datatype has extent ${formatCount(fault.record.extent)}, but ${element} has size ${size}, ` +
        `so the elements of ${variable.name} after the first are taken from the wrong bytes. ${layouts} ` +
        `Give the datatype an extent of ${size} with MPI_Type_create_resized.`
      );
    }
    case 'overrun':
      return `${call}: ${overrunText(mismatch, fault.span)} ${layouts} Pass a count that fits, in elements and not in bytes, or make ${variable.name} larger.`;
  }
}

function clashText({ origin, variable }: Mismatch, { leaf, part }: Clash): string {
  const sent = memoryLayout(origin.datatype);
  const role =
    sent.kind === 'struct' && sent.role === 'pair' ? /value$|index$/.exec(leaf.path)?.[0] : undefined;
  const byte = leaf.offset - variable.offset;
  const subject = role ? `the ${role} of ${sent.name}` : typeNameOf(leaf.scalar);
  const place = byte === 0 ? '' : ` at byte ${formatCount(byte)}`;
  const path = (/^\w/.test(part.path) ? '.' : '') + part.path;
  // The lower bounds of a Fortran array are not known, so neither are its subscripts.
  const member =
    variable.name + (inFortran(variable) ? path.replace(/(\[\d+\])+/g, '(…)').replaceAll('.', '%') : path);
  const what =
    part.layout.kind === 'scalar' ? `, of type ${typeNameOf(part.layout)} (${kindOf(part.layout)})` : '';
  return `${subject} (${kindOf(leaf.scalar)}${place}) lies ${part.start === leaf.offset ? 'on' : 'across'} ${member}${what}.`;
}

function clashRemedy(sent: Layout): string {
  if (sent.kind === 'scalar') return "Pass the datatype that matches the variable's type.";
  return sent.kind === 'struct' && sent.role === 'pair'
    ? 'Pass a struct of the value and then the index, in the types that the pair names.'
    : "Build the datatype from the variable's own member types and offsets.";
}

function overrunText({ origin, variable }: Mismatch, span: Span): string {
  const elements = `a count of ${formatCount(origin.count ?? 0)}`;
  const has = variable.storage === 'vector' ? 'has room for' : 'has';
  const reach =
    span.low < 0
      ? `${countOf(-span.low, 'byte')} before the start`
      : `${countOf(span.high - variable.type.extent, 'byte')} past the end`;
  const start = variable.offset > 0 ? `, from byte ${formatCount(variable.offset)},` : '';
  return `${elements}${start} reaches ${reach} of ${variable.name}, which ${has} ${countOf(variable.type.extent, 'byte')}.`;
}

function kindOf(scalar: ScalarLayout): string {
  const others =
    scalar.encoding === 'pointer' ? 'pointer' : scalar.encoding === 'bool' ? 'logical' : 'integer';
  return `${scalar.size === 8 ? 'an' : 'a'} ${scalar.size}-byte ${isFloating(scalar) ? 'real' : others}`;
}

/** `MPI_DOUBLE_INT {MPI_DOUBLE at 0, MPI_INT at 8}`. */
function outline(layout: Layout): string {
  const cell = cellOf(layout);
  const fields = fieldsOf(cell, false);
  return layout === cell && fields && !cell.name ? fields : `${typeNameOf(layout)} ${fields}`.trim();
}

function inFortran({ declaredAt }: TypedVariable): boolean {
  return isFortran(declaredAt?.file ?? '');
}

function spell(variable: TypedVariable, type: Layout): string {
  return inFortran(variable) ? spellFortranType(type) : spellType(type);
}

function outlineOf(variable: TypedVariable): string {
  const { name, type, storage } = variable;
  const cell = cellOf(type);
  const fields = fieldsOf(cell, true);
  const is = storage === 'pointer' ? 'points to' : storage === 'vector' ? 'holds' : 'is';
  return `${name} ${is} ${spell(variable, type)}${fields && ` ${fields}, ${cell === type ? '' : 'each of '}size ${formatCount(cell.extent)}`}`;
}

function fieldsOf(layout: Layout, withNames: boolean): string {
  if (layout.kind !== 'struct' || layout.role === 'complex') return '';
  const shown = layout.fields
    .slice(0, SHOWN_FIELDS)
    .map((field) => `${typeNameOf(field.layout, 0)}${withNames ? ` ${field.name}` : ''} at ${field.offset}`);
  return `{${[...shown, ...(layout.fields.length > SHOWN_FIELDS ? ['…'] : [])].join(', ')}}`;
}
