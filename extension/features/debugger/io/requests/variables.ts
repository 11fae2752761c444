import type { DebugProtocol } from '@vscode/debugprotocol';
import * as v from 'valibot';
import { UserError } from '../../../../core/user-error';
import { formatCount } from '../../../../core/wording';
import { runConsoleLine } from '../console';
import type { Debuggee } from '../debuggee';
import { localsOf, registersOf } from '../variables/scopes';
import { mayHaveEffect, MAX_CHILDREN, Variable } from '../variables/variable';
import { type Handlers, natural, withArguments } from './handler';
import { memoryReference } from './memory';

const frameId = v.nullish(natural, 0);

export const VARIABLE_REQUESTS: Handlers = {
  scopes: withArguments({ frameId: natural }, ({ frames, containers }, args) => {
    if (args.frameId === 0) return { scopes: [] };
    const frame = frames.get(args.frameId);
    const locals = containers.of(frame.rank, localsOf(frame));
    const registers = containers.of(frame.rank, registersOf(frame));
    return {
      scopes: [
        { name: 'Locals', presentationHint: 'locals', variablesReference: locals, expensive: false },
        { name: 'Registers', presentationHint: 'registers', variablesReference: registers, expensive: true },
      ],
    };
  }),

  variables: withArguments(
    {
      variablesReference: natural,
      filter: v.nullish(v.picklist(['indexed', 'named'])),
      start: v.nullish(natural, 0),
      count: v.nullish(natural, 0),
    },
    async (debuggee, { variablesReference, filter, start, count }) => {
      const container = debuggee.containers.get(variablesReference);
      const length = container instanceof Variable ? container.elements?.length : undefined;
      if (filter === (length === undefined ? 'indexed' : 'named')) return { variables: [] };
      const children = await container.children(start, Math.min(count || Infinity, MAX_CHILDREN));
      const unlisted = Math.min(count || Infinity, (length ?? 0) - start) - children.length;
      if (unlisted > 0)
        children.push(Variable.note(container.frame, `${formatCount(unlisted)} more are not listed.`));
      return { variables: await Promise.all(children.map((child) => describe(debuggee, child))) };
    },
  ),

  evaluate: withArguments(
    { expression: v.string(), frameId, context: v.nullish(v.string()) },
    async (debuggee, { expression, frameId, context }) => {
      const printed = context === 'repl' ? await runConsoleLine(debuggee, expression, frameId) : undefined;
      if (printed !== undefined) return { result: printed, variablesReference: 0 };
      const frame = await debuggee.frameOrFirst(frameId);
      if (context === 'hover' && mayHaveEffect(expression, frame)) {
        throw new UserError('A hover neither assigns nor calls.', 'Use the debug console.');
      }
      const variable = await Variable.of(frame, expression);
      const { value, ...rest } = await describe(debuggee, variable);
      return { ...rest, result: value };
    },
  ),

  setVariable: withArguments(
    { variablesReference: natural, name: v.string(), value: v.string() },
    async (debuggee, { variablesReference, name, value }) => {
      const variable = await debuggee.containers.get(variablesReference).child(name);
      if (!variable) throw new UserError(`There is no "${name}" here.`, '');
      await variable.assign(value);
      return describe(debuggee, variable);
    },
  ),

  setExpression: withArguments(
    { expression: v.string(), value: v.string(), frameId },
    async (debuggee, args) => {
      const variable = await Variable.of(await debuggee.frameOrFirst(args.frameId), args.expression);
      await variable.assign(args.value);
      return describe(debuggee, variable);
    },
  ),
};

async function describe({ containers }: Debuggee, variable: Variable): Promise<DebugProtocol.Variable> {
  const { rank } = variable.frame;
  const address = await variable.address();
  return {
    name: variable.name,
    value: variable.shown,
    type: variable.type || undefined,
    evaluateName: variable.path,
    variablesReference: variable.hasChildren ? containers.of(rank, variable) : 0,
    indexedVariables: variable.elements?.length,
    memoryReference: address && memoryReference(rank, address),
  };
}
