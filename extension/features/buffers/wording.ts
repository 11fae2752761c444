import { callOf } from '../../core/calls';
import { isLeftOnDevice, LEFT_ON_DEVICE, type Capture } from '../../core/capture';
import { typeNameOf } from '../../core/layout';
import { countOf, formatBytes, formatCount } from '../../core/wording';
import { describeArray } from '../../layout/numpy';
import type { OpenCapture } from './open-capture';
import { describePickled, type Pickled } from './pickle/pickled';
import { countsOf, describeView, type BufferView } from './view';

/** `3 × particle in cloud`, `pickled dict of 2 items`, `float64 array of shape (2, 3)`. */
export function describeContents(
  { capture, view, description }: OpenCapture,
  pickled: Pickled | null,
): string {
  if (pickled) return describePickled(pickled);
  const { array } = capture;
  const holder = array ? describeArray(array.dtype, array.shape, array.order) : description.variable;
  if (holder && view.whole?.array) return holder;
  return describeView(view) + (holder ? ` in ${holder}` : '');
}

/** `sent`, or `window before the call:`. */
export function describeDirection({ site, direction }: Capture): string {
  if (callOf(site).keepsWindow) return `window ${direction === 'send' ? 'before' : 'after'} the call:`;
  return direction === 'send' ? 'sent' : 'received';
}

/** `to rank 1, tag 7`; empty for a call with no peer. */
export function describePeer({ peer, tag, direction, sequence, access, inPlace }: Capture): string {
  const role = sequence > 0 ? 'root' : direction === 'send' ? 'to rank' : 'from rank';
  const displacement = access?.displacement ?? null;
  return [
    peer === null ? '' : `${role} ${peer}`,
    tag === null ? '' : `tag ${tag}`,
    displacement === null ? '' : `displacement ${formatCount(displacement)}`,
    inPlace ? 'in place' : '',
  ]
    .filter(Boolean)
    .join(', ');
}

/** The note for a truncated buffer; null if it was kept whole. */
export function describeCut(capture: Capture): string | null {
  const { size, capturedSize } = capture;
  if (isLeftOnDevice(capture)) return `No values: ${LEFT_ON_DEVICE}.`;
  if (capturedSize >= size) return null;
  return `Cut: only the first ${formatBytes(capturedSize)} of ${formatBytes(size)} were kept.`;
}

/** `16 B`, `16 B of device memory`, or `size unknown`. */
export function describeSize({ size, unmeasured, onDevice }: Capture): string {
  return unmeasured ? 'size unknown' : `${formatBytes(size)}${onDevice ? ' of device memory' : ''}`;
}

/** The note for a receive of unknown length; null if the length is known. */
export function describeUnmeasured({ process, site, unmeasured }: Capture): string | null {
  if (!unmeasured) return null;
  return `${process.mpi?.library ?? 'The library'} does not say how much ${site.call} received. This is the whole buffer, and its end may be what it held before.`;
}

/** The note for a buffer that ends inside an element; otherwise null. */
export function describeRemainder({ whole }: BufferView): string | null {
  if (!whole) return null;
  const rest = whole.data.size - countsOf(whole).count * whole.element.extent;
  if (rest === 0) return null;
  return `The buffer ends ${countOf(rest, 'byte')} into a ${typeNameOf(whole.element)} of ${formatCount(whole.element.extent)}.`;
}
