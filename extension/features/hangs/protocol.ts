import type { Selection } from '../../core/panels/envelope';
import type { MergedStacks, MessageQueues, WaitGraph } from './views';

export type WaitsTab = 'graph' | 'messages' | 'stacks';

export interface WaitsSelection extends Selection {
  readonly tab?: WaitsTab;
}

export interface WaitsApi {
  graph(): WaitGraph;
  /** With a rank, only the messages from or to that rank. */
  queues(rank: number | null): MessageQueues;
  stacks(options: { readonly libraries: boolean }): MergedStacks;
  attachDebugger(): void;
  detachDebugger(): void;
}
