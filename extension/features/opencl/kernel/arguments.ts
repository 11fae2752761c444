import type { Layout } from '../../../core/layout';
import { UserError } from '../../../core/user-error';
import { countOf, formatCount } from '../../../core/wording';
import { fillElements } from './fill';
import type { KernelParameter } from './kernels';
import { elementsFromNpy } from './npy';
import { countIn, productOf, textOr, type ArgumentSetup, type WorkSizes } from './setup';

export type LaunchArgument = { readonly name: string; readonly layout: Layout } & (
  | { readonly kind: 'value' | 'buffer'; readonly bytes: Uint8Array }
  | { readonly kind: 'local'; readonly size: number }
);

type ReadFile = (file: string) => Uint8Array;

/** Builds one argument of a launch. Errors are prefixed with its name. */
export function makeArgument(
  parameter: KernelParameter,
  setup: ArgumentSetup,
  sizes: WorkSizes,
  readFile: ReadFile,
): LaunchArgument {
  try {
    return make(parameter, setup, sizes, readFile);
  } catch (error) {
    throw error instanceof UserError ? new UserError(`Argument ${parameter.name}:`, error.message) : error;
  }
}

function make(
  { name, type, kind, layout }: KernelParameter,
  setup: ArgumentSetup,
  { global, local }: WorkSizes,
  readFile: ReadFile,
): LaunchArgument {
  if (!layout) {
    throw new UserError(
      `${type} cannot be passed.`,
      'Run Kernel takes scalars, vectors, structs and pointers to them, but no images, samplers or pipes.',
    );
  }
  if (kind === 'value') return { name, layout, kind, bytes: fillElements(layout, 1, { value: setup.value }) };
  const count = setup.count?.trim() ? countIn(setup.count) : undefined;
  if (kind === 'local') {
    if (count === undefined && local.length === 0) {
      throw new UserError('its size is not known.', 'Give its count, or a local size.');
    }
    return { name, layout, kind, size: (count ?? productOf(local)) * layout.extent };
  }
  if (setup.fill !== 'npy')
    return { name, layout, kind, bytes: fillElements(layout, count ?? productOf(global), setup) };

  const file = textOr(setup.file, '');
  if (!file) throw new UserError('no file is named.', 'Choose a .npy file.');
  const bytes = elementsFromNpy(readFile(file), layout);
  const held = bytes.length / layout.extent;
  if (count !== undefined && count !== held) {
    throw new UserError(
      `${file} holds ${countOf(held, 'element')}, not ${formatCount(count)}.`,
      'Leave the count empty.',
    );
  }
  return { name, layout, kind, bytes };
}
