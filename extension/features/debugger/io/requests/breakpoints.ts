import * as v from 'valibot';
import { UserError } from '../../../../core/user-error';
import type { BreakRequest } from '../breakpoint';
import type { Debuggee } from '../debuggee';
import { EXCEPTION_FILTERS } from '../filters';
import { type Handlers, natural, optionalText, withArguments } from './handler';

const OPTIONS = { condition: optionalText, hitCondition: optionalText, logMessage: optionalText };

export const BREAKPOINT_REQUESTS: Handlers = {
  setBreakpoints: withArguments(
    {
      source: v.object({ path: v.string() }),
      breakpoints: v.nullish(v.array(v.object({ line: natural, ...OPTIONS })), []),
    },
    (debuggee, { source: { path: file }, breakpoints }) =>
      replace(
        debuggee,
        `file ${file}`,
        breakpoints.map(({ line, ...options }) => ({
          place: { kind: 'line', file, line: line - debuggee.client.lineShift },
          ...options,
        })),
      ),
  ),

  setFunctionBreakpoints: withArguments(
    { breakpoints: v.array(v.object({ name: v.string(), ...OPTIONS })) },
    (debuggee, { breakpoints }) =>
      replace(
        debuggee,
        'functions',
        breakpoints.map(({ name, ...options }) => ({ place: { kind: 'function', name }, ...options })),
      ),
  ),

  setExceptionBreakpoints: withArguments(
    { filters: v.array(v.string()) },
    async ({ breakpoints }, { filters }) => {
      const known = EXCEPTION_FILTERS.map(({ filter }) => filter);
      await breakpoints.setFilters(filters);
      const { message } = new UserError('There is no such filter.', `Choose from ${known.join(', ')}.`);
      return {
        breakpoints: filters.map((filter) =>
          known.includes(filter) ? { verified: true } : { verified: false, message },
        ),
      };
    },
  ),
};

async function replace(
  debuggee: Debuggee,
  group: string,
  requests: readonly BreakRequest[],
): Promise<unknown> {
  // Once the program is loaded, the response can say whether it has code at each place.
  await debuggee.loaded;
  const breakpoints = await debuggee.breakpoints.replace(group, requests);
  return {
    breakpoints: breakpoints.map((breakpoint) => debuggee.client.withClientLine(breakpoint.describe())),
  };
}
