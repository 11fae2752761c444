import { groupBy } from '../../../core/collections';
import type { Field, Layout, StructLayout } from '../../../core/layout';
import type { BufferVariable, ProgramTypes } from '../../../core/program-types';
import { parametersOf } from '../arguments';
import type { OpenClProcess } from '../processes';
import { callAt, type Fault } from './fault';

/** Compares the variable that a buffer was filled from, or read into, with the kernel parameters it goes to. */
export async function layoutFaults(
  { process, registry }: OpenClProcess,
  types: ProgramTypes,
): Promise<Fault[]> {
  const { activity } = registry;
  if (activity.hostMemory.length === 0) return [];
  const origins = groupBy(await types.originsOf(process), ({ site }) => site.key);
  return activity.hostMemory.flatMap(({ site, address, object }) => {
    const origin = origins.get(site?.key ?? '')?.find((each) => each.address === BigInt(address));
    const variable = origin?.variables.find((each) => isSure(each) && structOf(each));
    const host = variable && structOf(variable);
    if (!object || !variable || !host) return [];
    return activity.bindingsOf(object).flatMap(({ kernel, index, command }): Fault[] => {
      const parameter = parametersOf(kernel)[index];
      const device = parameter?.layout();
      if (!parameter || device?.kind !== 'struct' || !isSameStruct(host, device) || agree(host, device))
        return [];
      return [
        {
          kind: 'layout-mismatch',
          severity: 'error',
          key: `${site?.key ?? ''} ${device.name}`,
          message:
            `${differenceOf(host, device)}. ${callAt(site)} moves ${variable.name} as it lies, and kernel ` +
            `${kernel.properties.name ?? ''} takes it as ${parameter.name}. Declare both with the same types` +
            (hasVectorOfThree(device) ? ': a float3 takes 16 bytes, as cl_float3 does.' : '.'),
          site,
          locations: [site?.location, variable.declaredAt, command.site?.location],
          details: sideBySide(host, device),
        },
      ];
    });
  });
}

function differenceOf(host: StructLayout, device: StructLayout): string {
  const other = device.name === host.name ? '' : `${device.name} is `;
  const sizes = `${host.name} is ${host.extent} bytes on the host and ${other}${device.extent} on the device`;
  const field = device.fields.find((each) => !agreesWith(host, each));
  const own = field && fieldOf(host, field.name);
  if (!field || !own) return sizes;
  return own.offset === field.offset
    ? `${sizes}, and its field ${field.name} differs`
    : `${sizes}, with ${field.name} at offset ${own.offset} and ${field.offset}`;
}

/** Whether the variable is certainly the buffer. A pointer that the call does not name may be stale. */
function isSure({ mention, overlaid, storage }: BufferVariable): boolean {
  return mention === 'named' || mention === 'reinterpreted' || (!overlaid && storage !== 'pointer');
}

function structOf({ type, offset }: BufferVariable): StructLayout | null {
  let element = type;
  while (element?.kind === 'array') element = element.element;
  return element?.kind === 'struct' && element.role === 'struct' && offset % element.extent === 0
    ? element
    : null;
}

const fieldOf = ({ fields }: StructLayout, name: string): Field | undefined =>
  fields.find((field) => field.name === name);
const namesOf = ({ fields }: StructLayout): string[] =>
  fields.map(({ name }) => name).filter((name) => !/pad|unused|reserved/i.test(name));

/**
 * Whether the two structs have the same name or field names. Kernels often read a buffer as another type on
 * purpose, so no other pair is compared.
 */
function isSameStruct(host: StructLayout, device: StructLayout): boolean {
  const bare = ({ name }: Layout): string => name.replace(/^struct |_t$/g, '').toLowerCase();
  const sameFields = namesOf(host).sort().join() === namesOf(device).sort().join();
  return sameFields || (bare(host) !== '' && bare(host) === bare(device));
}

function agree(host: StructLayout, device: StructLayout): boolean {
  return host.extent === device.extent && device.fields.every((field) => agreesWith(host, field));
}

function agreesWith(host: StructLayout, { name, offset, layout }: Field): boolean {
  const own = namesOf(host).includes(name) ? fieldOf(host, name) : undefined;
  if (!own) return true;
  if (own.offset !== offset) return false;
  if (own.layout.kind === 'scalar' && layout.kind === 'scalar') return own.layout.size === layout.size;
  const nested = own.layout.kind === 'struct' && own.layout.role === 'struct' && layout.kind === 'struct';
  return !nested || layout.fields.every((field) => agreesWith(own.layout as StructLayout, field));
}

function hasVectorOfThree(layout: Layout): boolean {
  return (
    layout.kind === 'struct' &&
    (layout.name === 'float3' || layout.fields.some((field) => hasVectorOfThree(field.layout)))
  );
}

function sideBySide(host: StructLayout, device: StructLayout): string[] {
  const names = [...new Set([...host.fields, ...device.fields].map(({ name }) => name))];
  const place = (field?: Field): string =>
    field ? `${field.offset}–${field.offset + field.layout.extent - 1}` : 'absent';
  const rows = [
    ['field', 'host bytes', 'device bytes'],
    ...names.map((name) => [name, place(fieldOf(host, name)), place(fieldOf(device, name))]),
    ['(size)', `${host.extent}`, `${device.extent}`],
  ];
  const width = Math.max(...rows.map(([name = '']) => name.length));
  return rows.map(
    ([name = '', left = '', right = '']) => `${name.padEnd(width)}  ${left.padEnd(12)}${right}`,
  );
}
