import type { Capture } from '../../core/capture';
import type { Layout } from '../../core/layout';
import type { Recording } from '../../core/recording';
import { UserError } from '../../core/user-error';
import { dataOf, type BufferData } from './buffer-data';
import { LruCache } from './lru-cache';
import { captureData, openCapture, resolveViewAs, type OpenCapture } from './open-capture';
import type { Pickled } from './pickle/pickled';
import type { CaptureRef, TableRef } from './shown';
import { partsOf, type Part } from './table';
import type { ViewAs } from './view-as';

/** Captures up to this size are copied, so that a paused view survives their eviction by a running job. */
const MAX_COPY_BYTES = 8 << 20;
const CACHED_CAPTURES = 6;

export interface OpenTable extends OpenCapture, Part {
  readonly parts: readonly Part[];
}

/** Caches the captures that one view shows, and the layouts chosen for them. */
export class CaptureCache {
  private readonly captures = new LruCache<{ capture: Capture; data: BufferData }>(CACHED_CAPTURES);
  private readonly chosen = new LruCache<Layout | null>(16);
  private readonly objects = new LruCache<Pickled | null>(2);

  constructor(readonly recording: Recording) {}

  async capture(ref: CaptureRef, known?: Capture): Promise<Capture> {
    return (await this.load(ref, known)).capture;
  }

  async table(ref: TableRef): Promise<OpenTable> {
    const { capture, data } = await this.load(ref);
    return this.tableOf(capture, ref, data);
  }

  /** Opens a capture with the part and type of `like`. Without `data`, it is read from the recording. */
  async tableOf(
    capture: Capture,
    like: Pick<TableRef, 'part' | 'viewAs'>,
    data?: BufferData,
  ): Promise<OpenTable> {
    const { viewAs } = like;
    const chosen = viewAs && (await this.layoutOf(capture, viewAs));
    const opened = await openCapture(this.recording, capture, { chosen, regroup: viewAs === null, data });
    const parts = partsOf(opened.view);
    const part = parts.find(({ id }) => id === like.part) ?? parts[0];
    if (!part) throw new RangeError('A buffer has at least one part.');
    return { ...opened, ...part, parts };
  }

  /** While the job runs, an object's out-of-band buffers may still arrive. */
  pickled({ capture, block, view, pickled }: OpenTable): Promise<Pickled | null> {
    const key = [capture.process.id, capture.id, block, view.source, this.recording.snapshot.phase];
    return this.objects.getOrCreate(key, () => pickled(block));
  }

  layoutOf({ site }: Capture, viewAs: ViewAs): Promise<Layout | null> {
    return this.chosen.getOrCreate([site.key, viewAs], () => resolveViewAs(this.recording, site, viewAs));
  }

  private load(
    { process, id }: CaptureRef,
    known?: Capture,
  ): Promise<{ capture: Capture; data: BufferData }> {
    return this.captures.getOrCreate([process, id], async () => {
      const capture =
        known ?? (await this.recording.captures({ processes: [process], id, limit: 1 })).captures[0];
      if (!capture) throw new UserError('This buffer is no longer in the recording.', 'Choose a later call.');
      const copy = capture.capturedSize <= MAX_COPY_BYTES ? await this.recording.payload(capture) : null;
      return { capture, data: copy ? dataOf(copy, capture.size) : captureData(this.recording, capture) };
    });
  }
}

/** The result, or the message of the `UserError` that it is rejected with. */
export async function orErrorMessage<Result extends object>(
  answer: Promise<Result>,
): Promise<Result | string> {
  try {
    return await answer;
  } catch (error) {
    if (error instanceof UserError) return error.message;
    throw error;
  }
}
