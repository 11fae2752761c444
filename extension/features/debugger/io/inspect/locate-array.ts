import * as v from 'valibot';
import { UserError } from '../../../../core/user-error';
import { TYPES_BY_ID } from '../../../../recording/debug-info/schemas';
import { TypeGraph } from '../../../../recording/debug-info/type-graph';
import type { ArrayQuestion, LocatedArray } from '../../inspection/requests';
import { pythonText } from '../conditions';
import type { Frame } from '../frame';
import { LOCATE_SCRIPT } from './locate-script';

const REPLY = v.union([
  v.object({ error: v.string() }),
  v.object({
    address: v.string(),
    element: v.string(),
    count: v.nullable(v.number()),
    origin: v.nullable(v.array(v.number())),
    types: TYPES_BY_ID,
  }),
]);

/** gdb's messages for a variable that was optimised out. */
const OPTIMISED = /optimized out|Location address is not set/;

export async function locateArray(frame: Frame, { expression, count }: ArrayQuestion): Promise<LocatedArray> {
  const request = `__import__("json").loads(${pythonText(JSON.stringify({ expression, count }))})`;
  const printed = await frame.console(`python exec(${pythonText(LOCATE_SCRIPT)}, {"request": ${request}})`);
  const reply = v.parse(REPLY, JSON.parse(printed.trim().split('\n').at(-1) ?? ''));
  if ('error' in reply)
    throw new UserError(reply.error, OPTIMISED.test(reply.error) ? 'Build with -O0 or -Og.' : '');
  const { types, ...located } = reply;
  const element = new TypeGraph((id) => types[id]).layoutOf(reply.element);
  if (element.size === 0) {
    throw new UserError('Its elements have no known size.', 'Cast it to a pointer of a complete type.');
  }
  if (reply.count !== null && !(reply.count >= 0 && Number.isSafeInteger(reply.count * element.extent))) {
    throw new UserError(`It would have ${reply.count} elements.`, 'Check that it has been initialised.');
  }
  return { ...located, element };
}
