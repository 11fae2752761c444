import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import path from 'node:path';
import { mock } from 'node:test';
import { Command } from 'commander';
import { CHECKS } from '../../extension/app/checks';
import { UserError } from '../../extension/core/user-error';
import { registerBuffers } from '../../extension/features/buffers/cli/buffers';
import { registerReport } from '../../extension/features/jobs/cli/report';
import { registerObjects } from '../../extension/features/opencl/cli';
import { registerDiff } from '../../extension/features/reductions/cli/diff';
import { registerReductions } from '../../extension/features/reductions/cli/reductions';
import { registerExport } from '../../extension/features/timeline/cli/export';
import { registerMatrix } from '../../extension/features/timeline/cli/matrix';
import { registerWaiting } from '../../extension/features/timeline/cli/waiting';
import { mutateJson, mutateLines } from './mutate';
import { Specimen } from './seeds';

// Offsets in a process's state file: see native/format/recording.h.
const STATE = { crashSize: 60, metadata: 88, metadataStage: 36_864, crash: 299_008 };
const REGISTRARS = [
  registerBuffers,
  registerDiff,
  registerExport,
  registerMatrix,
  registerObjects,
  registerReductions,
  registerReport,
  registerWaiting,
];

/** The commands that read a recording, on changed metadata records, JSON files and binary files. */
export function fuzzCommands(seeds, folder) {
  const specimens = seeds.map((seed) => new Specimen(seed, path.join(folder, path.basename(seed))));
  const out = path.join(folder, 'trace');
  return async (random) => {
    const specimen = random.pick(specimens);
    random.pick([spoilMetadata, spoilMetadata, spoilMetadata, spoilJson, spoilBinary, spoilBinary])(
      random,
      specimen,
    );
    rmSync(out, { recursive: true, force: true });
    await specimen.use(async (directory) => {
      const json = random.pick([[], ['--json']]);
      await runCommand(['report', directory, ...json]);
      await runCommand(
        random.pick([
          ...['buffers', 'reductions', 'objects', 'waiting', 'matrix'].map((name) => [
            name,
            directory,
            ...json,
          ]),
          ['diff', directory, specimen.original, ...json],
          ['export', directory, '--format', random.pick(['perfetto', 'otf2']), '--out', out],
        ]),
      );
    });
  };
}

function spoilBinary(random, specimen) {
  specimen.spoil(random, random.pick(specimen.names(/^processes/)));
}

function spoilJson(random, specimen) {
  const name = random.pick(specimen.names(/^(?!recording\.json).*\.jsonl?$/));
  const text = specimen.files.get(name).toString();
  if (random.below(8) === 0) specimen.spoil(random, name);
  else if (name.endsWith('l'))
    specimen.write(name, `${mutateLines(random, text.trim().split('\n')).join('\n')}\n`);
  else specimen.write(name, JSON.stringify(mutateJson(random, JSON.parse(text))) ?? '');
}

/** Moves the metadata records out of their staging buffer, so that their length may change. A crash note is JSON too. */
function spoilMetadata(random, specimen) {
  const name = random.pick(specimen.names(/\/state$/));
  const metadataName = name.replace(/state$/, 'facts-0');
  const state = Buffer.from(specimen.files.get(name));
  const crashSize = state.readUInt32LE(STATE.crashSize);
  if (crashSize > 0 && random.below(3) === 0) {
    const note = JSON.parse(state.toString('utf8', STATE.crash, STATE.crash + crashSize));
    state.writeUInt32LE(
      state.write(JSON.stringify(mutateJson(random, note)) ?? '', STATE.crash),
      STATE.crashSize,
    );
  } else {
    const [flushed, written] = [0, 8].map((at) => state.readUInt32LE(STATE.metadata + at));
    const stage = state.subarray(STATE.metadataStage, STATE.metadataStage + written - flushed);
    const text = Buffer.concat([
      specimen.files.get(metadataName)?.subarray(0, flushed) ?? Buffer.alloc(0),
      stage,
    ]);
    const metadata = Buffer.from(`${mutateLines(random, `${text}`.trim().split('\n')).join('\n')}\n`);
    for (const at of [0, 8]) state.writeUInt32LE(metadata.length, STATE.metadata + at);
    specimen.write(metadataName, metadata);
  }
  specimen.write(name, state);
}

/** A command may refuse with a message for the user, and in no other way. */
async function runCommand(args) {
  const program = new Command().exitOverride();
  for (const register of REGISTRARS) register(program, CHECKS);
  let output = '';
  const keep = (text) => ((output += text), true);
  for (const stream of [process.stdout, process.stderr]) mock.method(stream, 'write', keep);
  try {
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    if (!(error instanceof UserError)) throw Object.assign(error, { command: args.join(' ') });
  } finally {
    mock.reset();
    process.removeAllListeners('SIGINT');
    process.exitCode = 0;
  }
  const [fault] = /.*(Internal error|TypeError|RangeError).*/.exec(output) ?? [];
  assert.ok(!fault, `${args[0]}: ${fault}`);
}
