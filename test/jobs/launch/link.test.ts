import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { hostname } from 'node:os';
import path from 'node:path';
import { runOnNode } from '../../../extension/recording/nodes/run-on-node';
import { readExactly } from '../../../extension/recording/nodes/socket-reading';
import { openRecording } from '../../../extension/recording/recording';
import { stepsOf } from '../../support/cluster';
import { Forwarder } from '../../support/forwarder';
import { processesOf, runUntilReady, until, writeScript } from '../../support/processes';
import { compile, MPICH, ROOT, scratch } from '../../support/programs';
import { capturesOf } from '../../support/recordings';

const WORDS = 'words for the debugger only ';

const flipBit = (record) => ((record[record.length >> 1] ^= 1), record);
const repeatEarlier = (_record, earlier) => earlier;
const lengthen = (record) => ((record[3] |= 0x20), record);

describe('the link between a relay and its host, through a forwarder', () => {
  const folder = scratch('link');
  const [orderFile, settingsFile] = ['order', 'settings'].map((name) => path.join(folder, name));
  const settings = () => readFileSync(settingsFile, 'utf8').trim().split(' ');
  let forwarder, run, recording;

  const steps = async () => (await recording.refresh()).processes.map(stepsOf)[0] ?? 0;
  async function goesOn() {
    const before = await steps();
    await until(async () => (await steps()) > before, 'more records have come');
  }

  before(async () => {
    forwarder = await new Forwarder(() => Number(settings()[0])).listen();
    // Under another host's name, the rank takes this machine for another node.
    const asNode = `RANKSCOPE_HOST=elsewhere RANKSCOPE_PORT=${forwarder.port} RANKSCOPE_NODE_DIR=${folder}`;
    const script = writeScript(`#!/bin/sh
      echo $RANKSCOPE_PORT $RANKSCOPE_SECRET > ${settingsFile}
      echo ready
      ${MPICH.launch(1, 'env', asNode, compile('nodes/steps.c', MPICH), orderFile).join(' ')}`);
    run = await runUntilReady([script], 1, ['--interface', 'lo']);
    recording = await openRecording(run.directory);
    await goesOn();
  });
  after(async () => {
    if (!existsSync(orderFile)) writeFileSync(orderFile, 'e');
    await run?.closed;
    forwarder.close();
  });

  it("carries a program's input and output whole, however much is sent before any is read", async () => {
    const { stream, pid } = await runOnNode(run.directory, hostname(), ['cat']);
    const sent = Buffer.from(WORDS.repeat(100_000));
    stream.write(sent);
    assert.ok(sent.equals(await readExactly(stream, sent.length)));
    assert.equal(readFileSync(`/proc/${pid}/cmdline`, 'utf8'), 'cat\0');
    stream.destroy();
    await until(() => !existsSync(`/proc/${pid}`), 'the program has ended');
  });

  it('shows no plain text, and the secret is in no command line', () => {
    const [, secret] = settings();
    const { traffic } = forwarder;
    assert.ok(traffic.length > 2 * WORDS.length * 100_000);
    const plain = [WORDS, 'MPI_Allreduce', 'RNKSCOPE', 'thread-0', secret, Buffer.from(secret, 'hex')];
    assert.deepEqual(
      plain.filter((text) => traffic.includes(text)),
      [],
    );
    const lines = processesOf(run.directory).map((pid) => readFileSync(`/proc/${pid}/cmdline`, 'utf8'));
    assert.match(lines.join(), /rankscope-relay/);
    assert.ok(!lines.join().includes(secret));
  });

  for (const [what, direction, change] of [
    ['a changed bit in a sync batch', 'up', flipBit],
    ['a changed bit in an answer', 'down', flipBit],
    ['a replayed sync batch', 'up', repeatEarlier],
    ['an answer that is played again', 'down', repeatEarlier],
    ["a changed bit in a record's length", 'down', lengthen],
  ]) {
    it(`closes the connection at ${what}, and makes a new one`, async () => {
      await forwarder.spoil(direction, change);
      await goesOn();
    });
  }

  it('gives a program no changed input', async () => {
    const heard = path.join(folder, 'heard');
    const known = new Set(forwarder.connections);
    const { stream } = await runOnNode(run.directory, hostname(), ['tee', heard]);
    const closed = forwarder.spoil('down', flipBit, (connection) => !known.has(connection));
    for (const line of ['one\n', 'two\n']) {
      stream.write(line);
      assert.equal(`${await readExactly(stream, line.length)}`, line);
    }
    stream.resume().write('three\n');
    await Promise.all([closed, once(stream, 'close')]);
    assert.equal(readFileSync(heard, 'utf8'), 'one\ntwo\n');
  });

  it('rejects a replay of a whole connection', async () => {
    const { up } = forwarder.connections.find(({ down }) => down.length > 8);
    const socket = connect(Number(settings()[0]), '127.0.0.1').on('error', () => undefined);
    socket.resume().write(Buffer.concat(up));
    await new Promise((done) => socket.on('close', done));
    await goesOn();
  });

  it('loses no records to the altered connections, and reports them', async () => {
    writeFileSync(orderFile, 'e');
    assert.deepEqual(await run.closed, [0, null], run.stderr);
    const { complete, gaps } = await recording.refresh();
    assert.deepEqual({ complete, gaps }, { complete: true, gaps: [] });
    const sums = (await capturesOf(recording, { direction: 'receive' })).filter(
      ({ call }) => call === 'MPI_Allreduce',
    );
    assert.deepEqual(
      sums.map(({ values }) => values[0]),
      Array.from({ length: Number(/(\d+) steps/.exec(run.stdout)[1]) }, (_, step) => step + 1),
    );
    assert.match(run.stderr, /\b1 connection did not prove the job's secret/);
    assert.match(run.stderr, /connections from other nodes had to be closed, since bytes were changed/);
  });

  it("comes with its library's licence", () => {
    assert.match(
      readFileSync(path.join(ROOT, 'dist', 'THIRD-PARTY-NOTICES.txt'), 'utf8'),
      /^Mbed TLS \d.*\n\nCopyright The Mbed TLS Contributors\s+Apache License/m,
    );
  });
});
