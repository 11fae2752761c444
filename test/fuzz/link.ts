import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { connect } from 'node:tls';
import {
  IN_ANSWER,
  IN_HELLO,
  IN_COMMAND,
  IN_SYNC_BATCH,
  LINK_VERSION,
  SIZE_OF_ANSWER,
  SIZE_OF_HELLO,
  SIZE_OF_COMMAND,
  SIZE_OF_SYNC_BATCH,
} from '../../extension/generated/format';
import { Hub } from '../../extension/launch/nodes/hub';
import {
  createLinkServer,
  encodeAnswer,
  readHello,
  readSyncBatch,
  replaceCommand,
  runCommand,
} from '../../extension/launch/nodes/wire';
import { readExactly } from '../../extension/recording/nodes/socket-reading';
import { until } from '../support/processes';
import { mutateBytes } from './mutate';
import { readAll } from './reader';
import { Specimen } from './seeds';

// Each end of the link meets a peer on loopback that has the key, since TLS lets no other get this far.

const KEY = Buffer.alloc(32, 7);
const MAX_BATCHES = 200;

/**
 * Runs the real relay on a copy of a recording's processes, after `spoil(specimen)`, against a host that answers
 * with `answerOf()`. Returns what the relay sent on its first connection.
 */
async function runRelay(program, seed, folder, spoil, answerOf) {
  const spool = path.join(folder, 'spool');
  rmSync(spool, { recursive: true, force: true });
  spoil(new Specimen(path.join(seed, 'processes'), path.join(spool, 'processes')));
  const sent = [];
  let batches = 0;
  const serve = async (socket) => {
    if ((await readHello(socket)).purpose !== 'records') return;
    while (++batches < MAX_BATCHES) {
      sent.push((await readSyncBatch(socket)).commands);
      const answer = answerOf();
      socket.write(answer);
      // The relay would wait for the rest.
      if (
        answer.length < SIZE_OF_ANSWER ||
        answer.readBigUInt64LE(IN_ANSWER.size) !== BigInt(answer.length - SIZE_OF_ANSWER)
      )
        return;
    }
    relay.kill('SIGKILL');
  };
  const server = createLinkServer(KEY).on('secureConnection', (socket) => {
    serve(socket.on('error', () => undefined))
      .catch(() => undefined)
      .finally(() => socket.destroySoon());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const env = {
    // No changed command finds a program.
    PATH: path.join(folder, 'nothing'),
    ASAN_OPTIONS: 'abort_on_error=1',
    UBSAN_OPTIONS: 'abort_on_error=1:print_stacktrace=1',
    RANKSCOPE_JOB: 'fuzz',
    RANKSCOPE_HOST: 'elsewhere',
    RANKSCOPE_ADDRESS: '127.0.0.1',
    RANKSCOPE_PORT: `${(server.address() as { port }).port}`,
    RANKSCOPE_SECRET: KEY.toString('hex'),
  };
  const relay = spawn(program, [spool], { env, timeout: 60_000, killSignal: 'SIGKILL' });
  let complaint = '';
  relay.stderr.on('data', (text) => (complaint += text));
  const [, signal] = await once(relay, 'close');
  server.close();
  assert.ok(batches < MAX_BATCHES, 'the relay does not end');
  assert.deepEqual([signal, complaint], [null, '']);
  return sent;
}

/** The relay, on changed files of its processes or changed answers. It must end by itself. */
export function fuzzRelay(seeds, folder, relayProgram) {
  return async (random) => {
    const seed = random.pick(seeds);
    const [name] = readdirSync(path.join(seed, 'processes'));
    const commands = [
      replaceCommand('watch-requests', `${name} 3 1\n${name} 32767 0\n`),
      replaceCommand('opencl-requests', '1 2\n'),
    ];
    const ofFiles = random.below(2) === 0;
    const spoil = (specimen) => ofFiles && specimen.spoil(random, random.pick(specimen.names(/./)));
    let left = 3;
    const answerOf = () => {
      const now = BigInt(Date.now()) * 1_000_000n;
      if (ofFiles || random.below(4) > 0 || left-- <= 0) return encodeAnswer([], now, now);
      const answer = encodeAnswer(
        [random.pick([...commands, runCommand(1n, ['nonesuch', 'word'])]), ...commands],
        now,
        now,
      );
      return mutateBytes(random, answer);
    };
    await runRelay(relayProgram, seed, folder, spoil, answerOf);
  };
}

/** The hub, on changed greetings and batches of a real relay, and then the reader on what it stored. */
export async function fuzzHub(seeds, folder, relayProgram) {
  const talks = [];
  for (const seed of seeds) {
    const sent = await runRelay(
      relayProgram,
      seed,
      folder,
      () => undefined,
      () => encodeAnswer([], 0n, 0n),
    );
    talks.push(talkOf(Buffer.concat(sent)));
  }
  const directory = path.join(folder, 'outer', 'recording');
  const processes = path.join(directory, 'processes');
  mkdirSync(processes, { recursive: true });
  const hub = await Hub.open(directory, {}, 'lo');
  const { RANKSCOPE_PORT, RANKSCOPE_SECRET } = await hub.start();
  writeFileSync(path.join(directory, 'spans-nodes'), '');

  /** Whether the hub has answered. It has stored the batch by then, or refused it. */
  const send = async (talk) => {
    const socket = connect({
      host: '127.0.0.1',
      port: Number(RANKSCOPE_PORT),
      ciphers: 'ECDHE-PSK-CHACHA20-POLY1305',
      maxVersion: 'TLSv1.2',
      pskCallback: () => ({ identity: 'rankscope', psk: Buffer.from(RANKSCOPE_SECRET, 'hex') }),
      checkServerIdentity: () => undefined,
    }).on('error', () => socket.destroy());
    const head = SIZE_OF_HELLO + SIZE_OF_SYNC_BATCH;
    const isWhole =
      talk.length >= head && talk.readUInt32LE(SIZE_OF_HELLO + IN_SYNC_BATCH.size) <= talk.length - head;
    if (isWhole) socket.write(talk);
    else socket.end(talk);
    const answered = await readExactly(socket, SIZE_OF_ANSWER).then(
      () => true,
      () => false,
    );
    socket.destroy();
    return answered;
  };
  await until(() => send(talks[0].bytes), 'the hub listens');

  const attempt = async (random) => {
    const { bytes, words } = random.pick(talks);
    for (const name of readdirSync(processes)) rmSync(path.join(processes, name), { recursive: true });
    await send(mutateBytes(random, bytes, words));
    assert.deepEqual(readdirSync(path.dirname(directory)), ['recording']);
    assert.deepEqual(
      readdirSync(directory).filter((name) => !/^(processes|spans-nodes|nodes\.json(\.new)?)$/.test(name)),
      [],
    );
    await readAll(directory, random);
  };
  const finish = async () => {
    assert.ok(await send(talks[0].bytes), 'the hub no longer answers');
    await hub.close();
  };
  return Object.assign(attempt, { finish });
}

/** A Hello and one sync batch, and the offsets of all in them but the files' bytes. */
function talkOf(commands) {
  const head = Buffer.alloc(SIZE_OF_HELLO + SIZE_OF_SYNC_BATCH);
  head.writeUInt32LE(LINK_VERSION, IN_HELLO.version);
  head.write('node', IN_HELLO.node);
  head.writeUInt32LE(commands.length, SIZE_OF_HELLO + IN_SYNC_BATCH.size);
  const words = Object.values(IN_HELLO);
  for (let at = SIZE_OF_HELLO - 4; at < head.length; at += 4) words.push(at);
  for (let at = 0; at < commands.length;) {
    const named = SIZE_OF_COMMAND + commands.readUInt16LE(at + IN_COMMAND.nameSize);
    for (let word = 0; word + 4 <= named; word += 4) words.push(head.length + at + word);
    at += named + commands.readUInt32LE(at + IN_COMMAND.size);
  }
  return { bytes: Buffer.concat([head, commands]), words };
}
