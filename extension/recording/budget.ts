import { constants, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { Budget } from '../core/budget';
import { BUDGET_FILE, IN_LEDGER, IN_USAGE, SIZE_OF_LEDGER } from '../generated/format';

/** `setAside` counts as used from the start. */
export async function createBudget(directory: string, limit: number, setAside = 0): Promise<void> {
  if (limit === 0) return;
  const ledger = Buffer.alloc(SIZE_OF_LEDGER);
  ledger.writeBigUInt64LE(BigInt(limit), IN_LEDGER.limit);
  ledger.writeBigUInt64LE(BigInt(setAside), IN_LEDGER.used + IN_USAGE.all);
  await writeFile(path.join(directory, BUDGET_FILE), ledger, { mode: 0o600 });
}

/** Null for a recording without one. */
export async function readBudget(directory: string): Promise<Budget | null> {
  // Not blocking, so that a pipe in the file's place cannot hang the reader.
  const flag = constants.O_RDONLY | constants.O_NONBLOCK;
  const ledger = await readFile(path.join(directory, BUDGET_FILE), { flag }).catch(() => null);
  if (ledger?.length !== SIZE_OF_LEDGER) return null;
  const at = (offset: number): number => Number(ledger.readBigUInt64LE(offset));
  return {
    limit: at(IN_LEDGER.limit),
    used: at(IN_LEDGER.used + IN_USAGE.all),
    metadata: at(IN_LEDGER.used + IN_USAGE.metadata),
    unrecorded: at(IN_LEDGER.unrecorded),
  };
}
