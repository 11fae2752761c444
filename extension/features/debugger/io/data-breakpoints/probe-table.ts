import type { Frame } from '../frame';

// The other side is native/probe/core/data_breakpoints.h.

/** The probe calls it when watched bytes have changed. */
export const PROBE_FUNCTION = 'rankscope_break_data';
const ENTRIES = 4;
const ENTRY_BYTES = 48;

/**
 * Tells the rank's probe which bytes to compare after each call. It does nothing in a rank without the probe.
 */
export async function writeProbeTable(
  frame: Frame,
  watched: readonly { readonly address: bigint; readonly bytes: Buffer }[],
): Promise<void> {
  const table = Buffer.alloc(ENTRIES * ENTRY_BYTES);
  for (const [index, { address, bytes }] of watched.entries()) {
    table.writeBigUInt64LE(address, index * ENTRY_BYTES);
    table.writeBigUInt64LE(BigInt(bytes.length), index * ENTRY_BYTES + 8);
    bytes.copy(table, index * ENTRY_BYTES + 16);
  }
  const start = '(char*)&rankscope_data_breakpoints';
  const hasProbe = await frame
    .command('-data-write-memory-bytes --language c', start, table.toString('hex'))
    .then(
      () => true,
      () => false,
    );
  // Fast paths compare nothing, and this makes the probe drop them.
  const dropFastPaths = "++*(unsigned long*)&'rankscope::probe::page_protections'";
  if (hasProbe) await frame.command('-data-evaluate-expression --language c', dropFastPaths);
}
