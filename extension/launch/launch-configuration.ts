import * as v from 'valibot';
import { UserError } from '../core/user-error';

export const MAX_RANKS = 1 << 20;

const word = v.pipe(v.union([v.string(), v.number()]), v.transform(String));
const words = v.array(word);
const text = v.pipe(v.string(), v.regex(/\S/));
// `${input:ranks}` gives a string.
const ranks = v.pipe(word, v.trim(), v.digits(), v.transform(Number), v.minValue(1), v.maxValue(MAX_RANKS));
const environment = v.pipe(
  v.custom((value) => !Array.isArray(value)),
  v.record(v.pipe(v.string(), v.regex(/^[^=]+$/)), v.nullable(word)),
);

const ATTRIBUTES = v.partial(
  v.object({
    name: v.string(),
    program: text,
    args: words,
    ranks,
    launcher: text,
    launcherArgs: words,
    command: v.union([text, v.pipe(words, v.nonEmpty())]),
    cwd: text,
    env: environment,
    capture: v.picklist(['sampled', 'full']),
    replayUserOps: v.boolean(),
    checkKernels: v.boolean(),
  }),
);
type Attributes = v.InferOutput<typeof ATTRIBUTES>;

const EXPECTED: Record<keyof Attributes, string> = {
  name: 'a name',
  program: 'a path such as "./solver"',
  args: 'a list of strings such as ["-i", "input.txt"]',
  ranks: 'a whole number from 1 to 1,000,000',
  launcher: 'a program such as "mpirun"',
  launcherArgs: 'a list of strings such as ["--bind-to", "core"]',
  command: 'a line such as "mpirun -n 4 ./solver", or a list of its words',
  cwd: 'a folder',
  env: 'an object such as {"OMP_NUM_THREADS": "2"}',
  capture: '"sampled" or "full"',
  replayUserOps: 'true or false',
  checkKernels: 'true or false',
};
const PARTS_OF_COMMAND = ['program', 'args', 'ranks', 'launcher', 'launcherArgs'] as const;

export type LaunchConfiguration = Attributes &
  ({ command: string | string[] } | { command?: undefined; program: string });

export function parseLaunchConfiguration(configuration: Record<string, unknown>): LaunchConfiguration {
  const result = v.safeParse(ATTRIBUTES, configuration);
  if (!result.success) {
    const name = result.issues[0].path?.[0].key as keyof Attributes;
    throw new UserError(
      `In the launch configuration, "${name}" is ${JSON.stringify(configuration[name])}.`,
      `Give ${EXPECTED[name]}.`,
    );
  }
  const { command, program, ...rest } = result.output;
  if (command === undefined) {
    if (program !== undefined) return { ...rest, program };
    throw new UserError(
      'The launch configuration names nothing to run.',
      'Give "program", or a whole "command".',
    );
  }
  const clash = PARTS_OF_COMMAND.find((name) => result.output[name] !== undefined);
  if (!clash) return { ...rest, command };
  throw new UserError(
    `The launch configuration has both "command" and "${clash}".`,
    '"command" is the whole line, so remove one of them.',
  );
}
