import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { json, rankscope, record } from '../../support/cli';
import { compile, compileAsLibrary, MPICH, OPEN_MPI, scratch } from '../../support/programs';

const SECRET = 'hunter2';

function sarifOf(directory, cwd = scratch('root')) {
  assert.equal(rankscope(['report', directory, '--sarif', 'out.sarif'], { cwd }).status, 0);
  return JSON.parse(readFileSync(path.join(cwd, 'out.sarif'), 'utf8')).runs[0];
}

describe('output exported from a recording', () => {
  let job;
  before(() => {
    // The launcher's option is misread, so that the job is named after the secret.
    const line = OPEN_MPI.launch(2, '-x', `API_TOKEN=${SECRET}`, 'env', '-u', SECRET, `A=${SECRET}`);
    const program = [compile('misuse/names.c', OPEN_MPI), '--password', SECRET];
    job = record(['sh', '-c', [...line, ...program].join(' ')], { env: { KEY: SECRET } });
  });

  it('holds no word of the launch line or the environment, if it is made for sharing', () => {
    const out = scratch('shared');
    for (const args of [
      ['export', '--format', 'perfetto', '--out', 'trace.json'],
      ['export', '--format', 'otf2', '--out', 'otf2'],
      ['report', '--sarif', 'out.sarif'],
      ...['csv', 'json', 'npy'].map((format) => [
        'buffers',
        '--rank',
        '0',
        '--call',
        'MPI_Bcast',
        '--out',
        `b.${format}`,
      ]),
    ]) {
      const { status, stderr } = rankscope([...args, job.directory], { cwd: out });
      assert.equal(status, 0, stderr);
    }
    const files = readdirSync(out, { recursive: true }).map((name) => path.join(out, name));
    for (const file of files.filter((name) => statSync(name).isFile()))
      assert.ok(!readFileSync(file).includes(SECRET), file);
    assert.equal(JSON.parse(readFileSync(path.join(out, 'trace.json'), 'utf8')).metadata.command, 'names');
  });

  it('keeps names as text, in every subcommand', () => {
    const outputs = [job.stderr];
    for (const command of ['report', 'buffers', 'reductions', 'waiting', 'matrix', 'diff']) {
      const args = [command, job.directory, ...(command === 'diff' ? [job.directory] : [])];
      const [text, data] = [rankscope(args), rankscope([...args, '--json'])];
      assert.deepEqual([text.status, data.status], [0, 0], text.stderr);
      outputs.push(text.stdout, text.stderr, data.stdout);
    }
    for (const output of outputs) assert.doesNotMatch(output, /\nFORGED|[^\P{Cc}\n]/u);
    assert.ok(outputs.join('').includes(String.raw`on halo{0}\nFORGED\u001b[2J\u009b`));
    assert.equal(json('buffers', job.directory)[0].datatype, '=pair\nFORGED\x1b]0;title\x07');
  });

  it('doubles braces in SARIF', () => {
    const [{ message }] = sarifOf(job.directory).results;
    assert.match(message.text, /\{\{1\}\}\.c:2/);
    assert.doesNotMatch(message.text.replace(/\{\{|\}\}/g, ''), /[{}]/);
  });

  it('puts a SARIF result with no source line at its library', () => {
    const program = compileAsLibrary('misuse/names.c', MPICH);
    const { results } = sarifOf(record(MPICH.launch(2, program)).directory, path.dirname(program));
    assert.deepEqual(results[0].locations, [
      { physicalLocation: { artifactLocation: { uri: 'libnames.so', uriBaseId: 'SRCROOT' } } },
    ]);
  });

  it('puts the SARIF result of a job that never started at the root, without the hint that quotes its line', () => {
    // MPICH's launcher may die of SIGPIPE here, when it writes to a proxy that has already failed.
    const { directory, stderr } = record(OPEN_MPI.launch(1, SECRET), { exitCode: 134 });
    assert.match(stderr, new RegExp(`${SECRET}.*\\[not-observed\\]`));
    const run = sarifOf(directory);
    assert.ok(!JSON.stringify(run).includes(SECRET));
    assert.deepEqual(run.results[0].locations, [
      { physicalLocation: { artifactLocation: { uri: './', uriBaseId: 'SRCROOT' } } },
    ]);
  });
});
