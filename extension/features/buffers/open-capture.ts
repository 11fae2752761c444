import { architectureOf } from '../../core/architecture';
import type { CallSite } from '../../core/call-site';
import type { Capture } from '../../core/capture';
import { typeNameOf, type Layout } from '../../core/layout';
import type { Recording } from '../../core/recording';
import { UserError } from '../../core/user-error';
import { parseType } from '../../layout/declarations/parse-type';
import { describeBuffer, type BufferDescription } from '../../layout/variables/describe-buffer';
import type { BufferData } from './buffer-data';
import { type Pickled, readPickled } from './pickle/pickled';
import { viewCapture, type BufferView } from './view';
import type { ViewAs } from './view-as';

export interface OpenCapture {
  readonly capture: Capture;
  readonly description: BufferDescription;
  readonly view: BufferView;
  /** Reads the Python object in the buffer or one of its blocks. Null if there is none, or a type was chosen. */
  readonly pickled: (block?: number) => Promise<Pickled | null>;
}

export interface OpenOptions {
  /** From `resolveViewAs`. */
  readonly chosen?: Layout | null;
  /** Whether plain bytes, or scalars of one type, may be shown as the structs that the program declares. */
  readonly regroup: boolean;
  /** Where to read the bytes, if not from the recording. */
  readonly data?: BufferData;
}

export function captureData(recording: Recording, capture: Capture): BufferData {
  return {
    size: capture.size,
    keptSize: capture.capturedSize,
    async read(offset, length, scratch) {
      if (length <= 0 || offset >= capture.capturedSize) return new Uint8Array();
      const bytes = await recording.payload(capture, offset, length, scratch);
      if (bytes) return bytes;
      throw new UserError(
        'This buffer has made way for newer ones in the recording.',
        'Choose a later call, or run the job with full capture.',
      );
    },
  };
}

/** Opens a capture with the program's field names, or as the chosen type. */
export async function openCapture(
  recording: Recording,
  capture: Capture,
  options: OpenOptions,
): Promise<OpenCapture> {
  const { chosen, regroup, data = captureData(recording, capture) } = options;
  const description = await describeBuffer(recording.types, capture);
  const declared = regroup && description.regroup ? description.declared : null;
  return {
    capture,
    description,
    view: viewCapture(capture, data, { named: description.layout, declared, chosen }),
    pickled: async (block) => (chosen ? null : readPickled(recording, capture, data, block)),
  };
}

/** The layout for a View As choice; null means the MPI datatype's own layout. */
export async function resolveViewAs(
  recording: Recording,
  site: CallSite,
  choice: ViewAs,
): Promise<Layout | null> {
  if (choice.kind === 'datatype') return null;
  if (choice.kind === 'text') {
    const layouts = parseType(choice.text, choice.dialect, architectureOf(recording.snapshot.processes));
    const layout = choice.name ? layouts.find(({ name }) => sameName(name, choice.name)) : layouts[0];
    if (layout) return layout;
    const names = layouts.map((other) => typeNameOf(other)).join(', ');
    throw new UserError(`The declarations have no type "${choice.name}".`, `Choose one of: ${names}.`);
  }
  const types = await recording.types.list(site);
  const layout = await types.find(({ name }) => sameName(name, choice.name))?.layout();
  if (layout) return layout;
  throw new UserError(
    `The program's debug information has no usable type "${choice.name}" at this call.`,
    'Build with -g, check the name, or give its declaration.',
  );
}

function sameName(a: string, b: string): boolean {
  const bare = (name: string): string => name.trim().replace(/^(struct|class|union)\s+/, '');
  return bare(a) === bare(b);
}
