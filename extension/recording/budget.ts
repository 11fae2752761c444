import { constants, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { Budget } from '../core/budget';

// The layout is that of native/format/budget.h.
export const BUDGET_FILE = 'budget';
const LEDGER_BYTES = 64;
const AT = { limit: 0, used: 8, facts: 16, unrecorded: 32 };

export async function createBudget(directory: string, limit: number): Promise<void> {
  if (limit === 0) return;
  const ledger = Buffer.alloc(LEDGER_BYTES);
  ledger.writeBigUInt64LE(BigInt(limit), AT.limit);
  await writeFile(path.join(directory, BUDGET_FILE), ledger, { mode: 0o600 });
}

/** Null for a recording without one. */
export async function readBudget(directory: string): Promise<Budget | null> {
  // Not blocking, so that a pipe in the file's place cannot hang the reader.
  const flag = constants.O_RDONLY | constants.O_NONBLOCK;
  const ledger = await readFile(path.join(directory, BUDGET_FILE), { flag }).catch(() => null);
  if (ledger?.length !== LEDGER_BYTES) return null;
  const at = (offset: number): number => Number(ledger.readBigUInt64LE(offset));
  return { limit: at(AT.limit), used: at(AT.used), facts: at(AT.facts), unrecorded: at(AT.unrecorded) };
}
