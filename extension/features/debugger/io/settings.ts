import * as v from 'valibot';
import { UserError } from '../../../core/user-error';

const name = v.pipe(v.string(), v.regex(/\S/));

const ATTRIBUTES = v.object({
  noDebug: v.optional(v.boolean(), false),
  gdb: v.optional(name, 'gdb'),
  // Ranks in one gdb share its symbols, but its work for each rank grows with their number.
  ranksPerGdb: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1)), 16),
  stopOnEntry: v.optional(v.boolean(), false),
  showThreads: v.optional(v.boolean(), false),
  setupCommands: v.optional(v.array(v.string()), []),
  sourceFileMap: v.optional(v.record(v.string(), v.string()), {}),
  recording: v.optional(name),
});

/** The attributes of a `launch` or `attach` request that are the debugger's own. */
export type DebugSettings = v.InferOutput<typeof ATTRIBUTES>;

const EXPECTED: Record<keyof DebugSettings, string> = {
  noDebug: 'true or false',
  gdb: 'a program such as "/usr/bin/gdb"',
  ranksPerGdb: 'a whole number, 1 or more',
  stopOnEntry: 'true or false',
  showThreads: 'true or false',
  setupCommands: 'a list of gdb commands such as ["source printers.py"]',
  sourceFileMap: 'an object such as {"/build/src": "/home/me/src"}',
  recording: "the folder of a running job's recording",
};

export function parseDebugSettings(configuration: Record<string, unknown>): DebugSettings {
  const result = v.safeParse(ATTRIBUTES, configuration);
  if (result.success) return result.output;
  const key = result.issues[0].path?.[0].key as keyof DebugSettings;
  throw new UserError(
    `In the launch configuration, "${key}" is ${JSON.stringify(configuration[key])}.`,
    `Give ${EXPECTED[key]}.`,
  );
}
