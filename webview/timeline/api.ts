import type { BufferSelection } from '../../extension/features/buffers';
import type { TimelineApi } from '../../extension/features/timeline/protocol';
import type { ShownBufferLink } from '../../extension/features/timeline/views';
import { createClient } from '../shared/client';
import { showPanel } from '../shared/panel';

export const { request, useRequest } = createClient<TimelineApi>();

export function showBuffer({ siteKey, process, direction, capture }: ShownBufferLink): void {
  const selection: BufferSelection = { siteKey, process, direction, at: { process, id: capture } };
  showPanel('showBuffers', selection);
}
