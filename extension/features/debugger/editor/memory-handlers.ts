import { memoized } from '../../../core/collections';
import { UserError } from '../../../core/user-error';
import { baseName, formatBytes } from '../../../core/wording';
import { parseScalar } from '../../../layout/parse-scalar';
import { putScalar, viewOf } from '../../../layout/scalars';
import type { Job } from '../../../shell/job';
import type { Handlers } from '../../../shell/panel';
import type { Shell } from '../../../shell/shell';
import {
  requireField,
  CaptureCache,
  type ShownBuffer,
  type ShownSite,
  type ViewAs,
  type BufferApi,
} from '../../buffers';
import { bufferHandlers } from '../../buffers/editor';
import { StoppedMemory } from '../inspection/stopped-memory';
import { debuggerOf } from './job-debugger';

export const stoppedMemoryOf = memoized((job: Job) => new StoppedMemory(job.recording, debuggerOf(job)));

/** The buffer panel's handlers, over the arrays of stopped ranks. */
export function memoryHandlers(shell: Shell, job: Job): Handlers<BufferApi> {
  const memory = stoppedMemoryOf(job);
  const choices = new Map<string, ViewAs | null>();
  const cache = new CaptureCache(memory.recording);
  const handlers = bufferHandlers(
    shell,
    { recording: memory.recording, cache },
    {
      get: ({ key }) => choices.get(key) ?? null,
      set: ({ key }, choice) => Promise.resolve(void choices.set(key, choice)),
    },
  );
  return {
    ...handlers,
    async site(choice, context) {
      const siteKey = await memory.update(choice.siteKey);
      const shown = await handlers.site({ ...choice, siteKey }, context);
      if (!shown)
        throw new UserError('No array of this job is open.', 'Stop a rank, and use Inspect as Buffer.');
      const absence = memory.absenceOf(shown.siteKey, shown.process);
      const buffer = shown.buffer && asVariable(memory, shown.buffer, absence);
      return { ...shown, directions: [], variable: { absence }, buffer } satisfies ShownSite;
    },
    async ranks(field, context) {
      const siteKey = memory.readingOf(field.ref.id)?.capture.site.key ?? '';
      const across = await handlers.ranks(field, context);
      const ranks = across.ranks.map((rank) => ({
        ...rank,
        missing: rank.missing && (memory.absenceOf(siteKey, rank.process) ?? rank.missing),
      }));
      return { ...across, ranks };
    },
    async layouts(ref, context) {
      const { layouts, note } = await handlers.layouts(ref, context);
      // The first is the MPI datatype, which memory does not have.
      return { layouts: layouts.slice(1), note };
    },
    async put({ ref, row, path, text }) {
      const { table, offsetInBuffer } = await cache.table(ref);
      const { offset, scalar } = requireField(table.row, path);
      const value = parseScalar(text, scalar);
      const start = row * table.row.extent + offset;
      await memory.edit(ref.id, offsetInBuffer?.(start) ?? start, scalar.size, (bytes) =>
        putScalar(scalar, viewOf(bytes), 0, value),
      );
      return null;
    },
  };
}

function asVariable(memory: StoppedMemory, buffer: ShownBuffer, absence: string | null): ShownBuffer {
  const reading = memory.readingOf(buffer.ref.id);
  if (!reading) return buffer;
  const { capture, location, origin } = reading;
  const editable = memory.isCurrent(reading);
  const isNewest = buffer.position === buffer.kept - 1;
  const warnings = [
    absence && isNewest && `${absence} This is the array as it was at stop ${buffer.callNumber}.`,
    buffer.cut && `Only the first ${formatBytes(capture.capturedSize)} can be read. The length may be wrong.`,
  ].flatMap((text) => (text ? ({ severity: 'warning', text } as const) : []));
  const details = [
    formatBytes(capture.size),
    `at 0x${capture.address.toString(16)}`,
    origin &&
      `row 0 is (${origin.join(', ')})${origin.length > 1 ? ', and the first subscript varies fastest' : ''}`,
    location && `read at ${baseName(location.file)}:${location.line}`,
  ].flatMap((text) => text ?? []);
  const notes = [...warnings, ...buffer.notes.filter(({ text }) => !text.startsWith('Cut:'))];
  return { ...buffer, details, notes, editable };
}
