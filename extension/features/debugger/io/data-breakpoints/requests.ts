import type { DebugProtocol } from '@vscode/debugprotocol';
import * as v from 'valibot';
import { nameRanks } from '../../../../core/rank-set';
import { messageOf, UserError } from '../../../../core/user-error';
import { formatCount } from '../../../../core/wording';
import { refuseAssignments } from '../assignments';
import type { Debuggee } from '../debuggee';
import type { Frame } from '../frame';
import { scopeOf } from '../inspect/ask-each';
import { type Handlers, natural, optionalText, withArguments } from '../requests/handler';
import type { DataTarget } from './data-breakpoint';
import { DEBUG_REGISTERS, REGISTER_BYTES } from './watchpoint';

const ACCESS_TYPES = ['write', 'read', 'readWrite'] as const;
const MAX_BYTES = DEBUG_REGISTERS * REGISTER_BYTES;
const DESCRIPTION = v.object({ size: v.number(), isLocal: v.boolean() });
const DATA_ID = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    expression: v.string(),
    scope: v.object({ function: v.string(), recursion: natural }),
    isLocal: v.boolean(),
    isFortran: v.boolean(),
    ranks: v.nullable(v.array(natural)),
  }),
);

type Info = DebugProtocol.DataBreakpointInfoResponse['body'];

export const DATA_BREAKPOINT_REQUESTS: Handlers = {
  dataBreakpointInfo: withArguments(
    { name: v.string(), variablesReference: v.nullish(natural, 0), frameId: v.nullish(natural, 0) },
    async (debuggee, { name, variablesReference, frameId }): Promise<Info> => {
      try {
        if (!variablesReference) return await infoOn(debuggee, await debuggee.frameOrFirst(frameId), name);
        const variable = await debuggee.containers.get(variablesReference).child(name);
        if (variable?.path === undefined) throw new UserError('No expression names it.', '');
        return await infoOn(debuggee, variable.frame, variable.path);
      } catch (error) {
        return { dataId: null, description: messageOf(error).trim() };
      }
    },
  ),

  setDataBreakpoints: withArguments(
    {
      breakpoints: v.array(
        v.object({
          dataId: DATA_ID,
          accessType: v.nullish(v.picklist(ACCESS_TYPES), 'write'),
          condition: optionalText,
          hitCondition: optionalText,
        }),
      ),
    },
    async (debuggee, { breakpoints }) => {
      const set = await debuggee.setDataBreakpoints(
        breakpoints.map(({ dataId, accessType, ...rest }) => ({
          target: dataId,
          access: accessType,
          ...rest,
        })),
      );
      return { breakpoints: set.map((breakpoint) => breakpoint.describe()) };
    },
  ),
};

async function infoOn(debuggee: Debuggee, frame: Frame, expression: string): Promise<Info> {
  frame.rank.gdb.python.require('A data breakpoint');
  await refuseAssignments(frame, expression);
  const { size, isLocal } = await frame.python(DESCRIPTION, 'describe_data', expression);
  if (size === 0 || size > MAX_BYTES) {
    throw new UserError(
      `It has ${formatCount(size)} bytes, and the processor watches 1 to ${MAX_BYTES}.`,
      'Choose an element or a member.',
    );
  }
  const ranks = debuggee.focusAround(frame.rank.number);
  const target: DataTarget = {
    expression,
    scope: await scopeOf(frame),
    isLocal,
    isFortran: frame.isFortran,
    ranks,
  };
  return {
    dataId: JSON.stringify(target),
    description: ranks ? `${expression} on ${nameRanks(ranks)}` : expression,
    accessTypes: [...ACCESS_TYPES],
    canPersist: false,
  };
}
