import type { DebugProtocol } from '@vscode/debugprotocol';
import * as v from 'valibot';
import { UserError } from '../../../../core/user-error';
import { formatCount } from '../../../../core/wording';
import { refuseAssignments } from '../assignments';
import { runConsoleLine } from '../console';
import type { Debuggee } from '../debuggee';
import type { Frame } from '../frame';
import { globalsOf, localsOf, modulesOf, registersOf } from '../variables/scopes';
import { type Container, MAX_CHILDREN, Variable } from '../variables/variable';
import { type Handlers, natural, withArguments } from './handler';
import { memoryReference } from './memory';

const frameId = v.nullish(natural, 0);

export const VARIABLE_REQUESTS: Handlers = {
  scopes: withArguments({ frameId: natural }, ({ frames, containers }, args) => {
    if (args.frameId === 0) return { scopes: [] };
    const frame = frames.get(args.frameId);
    const scope = (name: string, container: Container, presentationHint?: string): DebugProtocol.Scope => ({
      name: `${name} of rank ${frame.rank.number}`,
      presentationHint,
      variablesReference: containers.of(frame.rank, container),
      expensive: presentationHint !== 'locals',
    });
    return {
      scopes: [
        scope('Locals', localsOf(frame), 'locals'),
        frame.isFortran ? scope('Modules', modulesOf(frame)) : scope('Globals', globalsOf(frame)),
        scope('Registers', registersOf(frame), 'registers'),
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
      const variable = await (context === 'repl'
        ? Variable.typed(frame, expression)
        : lookAt(frame, expression));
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
      const variable = await lookAt(await debuggee.frameOrFirst(args.frameId), args.expression);
      await variable.assign(args.value);
      return describe(debuggee, variable);
    },
  ),
};

async function lookAt(frame: Frame, expression: string): Promise<Variable> {
  await refuseAssignments(frame, expression);
  return Variable.of(frame, expression);
}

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
