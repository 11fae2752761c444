import { isMpiOrOpenClSymbol } from '../../../core/calls';
import { messageOf } from '../../../core/user-error';
import { isProbe } from '../../../recording/debug-info/library-code';
import { describeBreak } from '../breaks';
import type { Breakpoint } from './breakpoint';
import type { Breakpoints } from './breakpoints';
import type { Client } from './client';
import { isSpecification } from './fortran-entry';
import type { Frame } from './frame';
import { tuple, tuples } from './mi/values';
import type { Stop, Thread } from './rank';
import { REGISTERS } from './registers';
import { LOGGED_EXPRESSION } from './stop-rule';

const MAX_NOTE_BYTES = 256;

/**
 * Handles a breakpoint hit and prints log points. Returns the stop to report, or undefined if the thread
 * should go on.
 */
export async function handleHit(
  thread: Thread,
  numbers: readonly string[],
  warning: string,
  breakpoints: Breakpoints,
  client: Client,
): Promise<Stop | undefined> {
  const { rank } = thread;
  const hit = await breakpoints.numbered(rank.gdb, numbers);
  // An unknown breakpoint was either set in the debug console or has just been removed.
  if (hit.length === 0) return (await exists(thread, numbers)) ? { reason: 'breakpoint' } : undefined;
  const frame = await thread.topFrame();
  const stopping: Breakpoint[] = [];
  for (const breakpoint of hit) {
    const { place, logMessage } = breakpoint.request;
    if (place.kind === 'finding') {
      return { reason: 'exception', filter: place.filter, description: await readNote(frame) };
    }
    if (place.kind === 'entry' && breakpoint === breakpoints.entry) return { reason: 'entry' };
    if (place.kind === 'entry' || place.kind === 'data') continue;
    if (place.kind === 'function' && (await isProbeInternal(frame))) continue;
    if (!breakpoint.rule.hit(rank.number)) continue;
    if (logMessage)
      client.print(`[rank ${rank.number}] ${await interpolate(logMessage, frame)}\n`, 'console');
    else stopping.push(breakpoint);
  }
  if (stopping.length === 0) return undefined;
  const failure = warning.split('\n').slice(1).join(' ').trim();
  if (failure) client.say(`Rank ${rank.number} stopped because a breakpoint's condition failed: ${failure}`);
  const entries = await Promise.all(
    stopping.map(async ({ request: { place } }) => place.kind !== 'line' || isSpecification(place)),
  );
  return {
    reason: stopping.some(({ request }) => request.place.kind === 'line')
      ? 'breakpoint'
      : 'function breakpoint',
    breakpoints: stopping.map(({ id }) => id),
    isAtEntry: entries.includes(true),
  };
}

async function exists({ rank }: Thread, numbers: readonly string[]): Promise<boolean> {
  const reply = await rank.gdb.mi.attempt(`-break-info ${numbers[0] ?? 0}`);
  return tuples(tuple(reply, 'BreakpointTable'), 'body').length > 0;
}

/** The program's call of `MPI_Send` stops once, at the probe's entry, and the probe's own calls never do. */
async function isProbeInternal(frame: Frame): Promise<boolean> {
  if (!frame.inLibrary) return false;
  if (isProbe(frame.module) && !isMpiOrOpenClSymbol(frame.name)) return true;
  return (await frame.thread.frames()).slice(1).some(({ module }) => isProbe(module));
}

async function readNote(frame: Frame): Promise<string> {
  const bytes = await frame.readMemory(
    BigInt(await frame.evaluate(`$${REGISTERS.firstArgument}`)),
    MAX_NOTE_BYTES,
  );
  return describeBreak(Buffer.from(bytes).toString('latin1').split('\0', 1).join(''));
}

/** Expands the expressions in a log message such as `i is {i}`. */
async function interpolate(message: string, frame: Frame): Promise<string> {
  const parts = message
    .split(LOGGED_EXPRESSION)
    .map(async (part, index) =>
      index % 2 === 0
        ? part
        : frame.evaluateWithCalls(part).catch((error: unknown) => `<${messageOf(error)}>`),
    );
  return (await Promise.all(parts)).join('');
}
