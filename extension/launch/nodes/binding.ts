import { loadAddon } from '../../recording/installation';

/** The addon's functions for receiving records from relays. */
interface NodesBinding {
  /** Binds a free port without listening on it. */
  reservePort(address: string): { port: number; fd: number };
  storeSyncBatch(directory: string, commands: Uint8Array): Promise<void>;
  /** The time of day less `process.hrtime`, in nanoseconds. */
  monotonicEpoch(): bigint;
}

export function nodesBinding(): NodesBinding {
  return (loadAddon('rankscope') as { nodes: NodesBinding }).nodes;
}
