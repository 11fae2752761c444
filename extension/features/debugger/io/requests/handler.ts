import * as v from 'valibot';
import type { Progress } from '../../../../core/panels/envelope';
import { UserError } from '../../../../core/user-error';
import type { Debuggee } from '../debuggee';

/** For long work that the host has asked for directly. */
export interface RequestContext {
  readonly signal?: AbortSignal;
  readonly report?: (progress: Progress) => void;
}

/** Answers one kind of request with the body of its response. */
export type Handler = (debuggee: Debuggee, args: unknown, context: RequestContext) => unknown;
export type Handlers = Readonly<Record<string, Handler>>;

export const natural = v.pipe(v.number(), v.safeInteger(), v.minValue(0));

/** Some clients send null or an empty text for what they leave out. */
export const optionalText = v.pipe(
  v.nullish(v.string(), ''),
  v.transform((text) => text || undefined),
);

/** A handler whose arguments are checked first. */
export function withArguments<const Entries extends v.ObjectEntries>(
  entries: Entries,
  handle: (
    debuggee: Debuggee,
    args: v.InferOutput<v.ObjectSchema<Entries, undefined>>,
    context: RequestContext,
  ) => unknown,
): Handler {
  return (debuggee, args, context) => handle(debuggee, parseArguments(v.object(entries), args), context);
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
