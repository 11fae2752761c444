import type { ShownBufferLink } from '../../extension/model/timeline/shown';
import type { BufferSelection } from '../../extension/protocol/buffers';
import type { TimelineApi } from '../../extension/protocol/timeline';
import { createClient } from '../shared/client';
import { showPanel } from '../shared/panel';

export const { request, useRequest } = createClient<TimelineApi>();

export function showBuffer({ siteKey, process, direction, capture }: ShownBufferLink): void {
  const selection: BufferSelection = { siteKey, process, direction, at: { process, id: capture } };
  showPanel('showBuffers', selection);
}
