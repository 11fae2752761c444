import type { Architecture } from '../../core/architecture';
import type { CallSite } from '../../core/call-site';
import { callOf } from '../../core/calls';
import type { Direction } from '../../core/capture';
import type { BufferVariable } from '../../core/program-types';
import type { ModuleIdentity } from './binaries';
import type { CallText } from './call-text';
import { followRoute, type Reached } from './follow-route';
import { isRunTime, locationOf } from './library-code';
import type { ModuleInfo } from './module-info';
import type { BufferRoute, OriginRecord } from './origin-record';
import { ownFramesOf } from './own-frames';
import { type Bases, FROM_FRAME, FROM_MODULE, type Route, type Variable } from './schemas';

/** DWARF's numbers for the registers that carry the first arguments. */
const ARGUMENT_REGISTERS = { x86_64: [5, 4, 1, 2, 8, 9], aarch64: [0, 1, 2, 3, 4, 5, 6, 7] };
const MENTIONS: readonly BufferVariable['mention'][] = ['named', 'reinterpreted', 'unknown', 'absent'];

type Found = BufferVariable & Pick<Reached, 'isDummy'>;
type Mention = Pick<BufferVariable, 'mention' | 'depth'>;

/** Matches the routes that the probe found with the variables in the debug information. */
export async function findVariables(
  record: OriginRecord,
  site: CallSite,
  moduleOf: (identity: ModuleIdentity) => ModuleInfo,
  architecture: Architecture = 'x86_64',
): Promise<BufferVariable[]> {
  const { call } = site;
  const found: Found[] = [];
  const add = async (
    module: ModuleInfo,
    variables: readonly Variable[],
    routes: readonly BufferRoute[],
    mentionOf: (spellings: readonly string[]) => Mention | Promise<Mention>,
  ): Promise<void> => {
    for (const variable of variables) {
      for (const piece of variable.pieces) {
        for (const route of routes.filter(({ from }) => from === piece.from)) {
          const reached = await followRoute(module, variable, piece, route);
          if (!reached) continue;
          const { spellings, isGuess, ...rest } = reached;
          const { mention, depth } = await mentionOf(spellings);
          if (isGuess && mention === 'absent') continue;
          found.push({
            ...rest,
            declaredAt: locationOf(variable.declaredAt),
            depth,
            mention,
            isParameter: variable.isParameter === true && rest.name === variable.name,
          });
        }
      }
    }
  };

  const texts: (CallText | null)[] = [];
  for (const [index, { code, bases, routes }] of record.frames.entries()) {
    // An outer frame with no route is not worth reading debug information for.
    if ((routes.length === 0 || isInLibrary(site, code)) && texts.length > 0) {
      texts.push(null);
      continue;
    }
    if (isRunTime(code.module)) continue;
    const module = moduleOf(code);
    const frame = await module.frameAt(code.offset);
    if (!frame?.isUsers) continue;
    if (isInLibrary(site, code)) {
      texts.push(null);
      continue;
    }
    // After a tail call, the frame of the function that made the call is gone and this is its caller's.
    if (index === 0 && frame.callee !== '' && !/^p?mpi_/i.test(frame.callee))
      texts.push({ words: [], reinterprets: false });
    const offsets = routes.flatMap(({ from, steps }) => (from === FROM_FRAME ? steps.slice(0, 1) : []));
    const variables = (await module.variablesAt(code.offset, [...new Set(offsets)], bases)).map(
      (variable) => ({
        ...variable,
        pieces: variable.pieces
          .filter(({ from }) => from !== FROM_MODULE)
          .map((piece) => fromFrame(piece, bases)),
      }),
    );
    // Fortran's bindings take the buffer in the same position.
    const isDirect = index === 0 && frame.callee.toLowerCase() === call.toLowerCase();
    const passed = isDirect ? argumentRoutes(call, record.direction, architecture) : [];
    const depth = texts.length;
    await add(module, variables, [...routes, ...passed], (spellings) => ({
      mention: mentionIn(frame.text, spellings),
      depth,
    }));
    texts.push(frame.text);
  }

  // Any of the user's frames may have passed a static variable.
  const mentionOfStatic = async (spellings: readonly string[]): Promise<Mention> => {
    const innermost = mentionIn(texts[0] ?? null, spellings);
    if (innermost === 'named' || innermost === 'reinterpreted') return { mention: innermost, depth: 0 };
    for (const [index, frame] of ownFramesOf(site).entries()) {
      const mention = mentionIn((await moduleOf(frame).frameAt(frame.offset))?.text ?? null, spellings);
      if (mention === 'named' || mention === 'reinterpreted') return { mention, depth: index + 1 };
    }
    return {
      mention: innermost,
      depth: record.frames[0] && isInLibrary(site, record.frames[0].code) ? 1 : 0,
    };
  };
  const addStatic = async (identity: ModuleIdentity, route: BufferRoute): Promise<void> => {
    const module = moduleOf(identity);
    await add(module, await module.staticsAt(route.steps[0] ?? 0), [route], mentionOfStatic);
  };
  if (record.static) await addStatic(record.static, { from: FROM_MODULE, steps: [record.static.offset] });
  for (const [index, { code, staticRoutes = [] }] of record.frames.entries()) {
    if (isInLibrary(site, code)) continue;
    for (const route of index === 0 ? record.staticRoutes : staticRoutes) await addStatic(code, route);
  }

  // A pointer that no call names may be stale.
  const isConfirmed = found.some(
    ({ isDummy, overlaid, storage, mention }) =>
      !isDummy && !overlaid && (storage !== 'pointer' || mention !== 'absent'),
  );
  return found
    .map(({ isDummy, ...variable }) => ({
      ...variable,
      overlaid: variable.overlaid || (isDummy && !isConfirmed),
    }))
    .sort(
      (a, b) =>
        MENTIONS.indexOf(a.mention) - MENTIONS.indexOf(b.mention) ||
        a.depth - b.depth ||
        Number(a.overlaid) - Number(b.overlaid),
    );
}

/** Whether the site has frames in this module, and none of them is the user's. */
function isInLibrary({ stack }: CallSite, { module }: ModuleIdentity): boolean {
  const frames = stack.filter(({ address }) => address?.module === module);
  return frames.length > 0 && frames.every(({ library }) => library);
}

function fromFrame<T extends Route>(route: T, bases: Bases): T {
  const base = bases.find(([register]) => register === route.from)?.[1];
  if (base === undefined) return route;
  return {
    ...route,
    from: FROM_FRAME,
    steps: route.steps.map((step, index) => (index === 0 ? step + base : step)),
  };
}

/** Optimised code may hold a pointer nowhere but in the register that passes it. */
function argumentRoutes(call: string, direction: Direction, architecture: Architecture): BufferRoute[] {
  const position = callOf({ call }).buffers[direction];
  const from = ARGUMENT_REGISTERS[architecture][position ?? -1];
  return from === undefined ? [] : [{ from, steps: [0] }];
}

function mentionIn(text: CallText | null, spellings: readonly string[]): BufferVariable['mention'] {
  if (!text) return 'unknown';
  if (!spellings.some((word) => text.words.includes(word))) return 'absent';
  return text.reinterprets ? 'reinterpreted' : 'named';
}
