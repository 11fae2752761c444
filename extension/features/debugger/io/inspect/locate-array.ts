import * as v from 'valibot';
import { UserError } from '../../../../core/user-error';
import { TYPES_BY_ID } from '../../../../recording/debug-info/schemas';
import { TypeGraph } from '../../../../recording/debug-info/type-graph';
import type { ArrayQuestion, LocatedArray } from '../../inspection/requests';
import { refuseAssignments } from '../assignments';
import type { Frame } from '../frame';

const REPLY = v.object({
  address: v.string(),
  element: v.string(),
  count: v.nullable(v.number()),
  origin: v.nullable(v.array(v.number())),
  types: TYPES_BY_ID,
});

export async function locateArray(frame: Frame, { expression, count }: ArrayQuestion): Promise<LocatedArray> {
  frame.rank.gdb.python.require('Inspect as Buffer');
  await refuseAssignments(frame, expression, count);
  const reply = await frame.python(REPLY, 'locate', expression, count);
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
