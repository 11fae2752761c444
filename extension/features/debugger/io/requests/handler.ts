import * as v from 'valibot';
import { UserError } from '../../../../core/user-error';
import type { Debuggee } from '../debuggee';

/** Answers one kind of request with the body of its response. */
export type Handler = (debuggee: Debuggee, args: unknown) => unknown;
export type Handlers = Readonly<Record<string, Handler>>;

export const natural = v.pipe(v.number(), v.safeInteger(), v.minValue(0));

/** A handler whose arguments are checked first. */
export function withArguments<const Entries extends v.ObjectEntries>(
  entries: Entries,
  handle: (debuggee: Debuggee, args: v.InferOutput<v.ObjectSchema<Entries, undefined>>) => unknown,
): Handler {
  return (debuggee, args) => handle(debuggee, parseArguments(v.object(entries), args));
}

export function parseArguments<Schema extends v.GenericSchema>(
  schema: Schema,
  args: unknown,
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, args ?? {});
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw new UserError(`The request's "${v.getDotPath(issue) ?? 'arguments'}" is wrong.`, `${issue.message}.`);
}
