import { execFileSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { rankscope } from '../support/cli';
import { compile, MPICH, OPEN_MPI, ROOT, scratch } from '../support/programs';
import { mutateBytes, wordsInUse } from './mutate';

const NODES = {
  host: 'head',
  writtenAt: '2020-01-01T00:00:00.000Z',
  socket: null,
  problems: [],
  nodes: [{ name: 'near', state: 'ended', clockOffset: 1, clockError: 0.1, silences: [{ from: 1, to: 2 }] }],
};

const RELEASED = ['format-1', 'format-2'];

/** Recordings of real jobs, between them with most kinds of record and fact. They are made once, in `folder`. */
export function seedRecordings(folder) {
  const jobs = {
    collectives: () =>
      OPEN_MPI.launch(3, compile('probe/collectives.c', OPEN_MPI), path.join(scratch(), 'data')),
    copies: () => MPICH.launch(2, compile('numbers/copied_calls.c', MPICH, ['-O3']), '6', '5'),
    crash: () => MPICH.launch(2, compile('nodes/steps.c', MPICH), orderFile('c')),
    deadlock: () => MPICH.launch(2, compile('nodes/steps.c', MPICH), orderFile('h')),
  };
  if (!existsSync(path.join(folder, 'format-1'))) {
    mkdirSync(folder, { recursive: true });
    for (const [name, command] of Object.entries(jobs)) {
      rankscope(['run', '--out', path.join(folder, name), '--timeout', '60', '--', ...command()]);
    }
    writeFileSync(path.join(folder, 'crash', 'nodes.json'), JSON.stringify(NODES));
    for (const name of RELEASED)
      execFileSync('tar', ['-xf', path.join(ROOT, 'test', 'recordings', `${name}.tar.gz`)], { cwd: folder });
  }
  return [...Object.keys(jobs), ...RELEASED].map((name) => path.join(folder, name));
}

function orderFile(letter) {
  const file = path.join(scratch(), 'order');
  writeFileSync(file, letter);
  return file;
}

/** A copy of a folder, whose files can be changed and put back. */
export class Specimen {
  readonly files = new Map();
  private readonly words = new Map();
  private readonly changed = new Set<string>();

  constructor(
    readonly original,
    readonly directory,
  ) {
    cpSync(original, directory, { recursive: true });
    for (const name of readdirSync(directory, { recursive: true }) as string[]) {
      if (statSync(this.pathOf(name)).isFile()) this.files.set(name, readFileSync(this.pathOf(name)));
    }
  }

  pathOf(name) {
    return path.join(this.directory, name);
  }

  names(pattern) {
    return [...this.files.keys()].filter((name) => pattern.test(name)).sort();
  }

  write(name, contents) {
    this.changed.add(name);
    writeFileSync(this.pathOf(name), contents);
  }

  /** Gives `use` the changed folder, and puts it back. If that fails, the error names a copy. */
  async use(use) {
    try {
      await use(this.directory);
    } catch (error) {
      const kept = mkdtempSync(`${this.directory}-failed-`);
      cpSync(this.directory, kept, { recursive: true });
      throw Object.assign(error, { kept });
    } finally {
      // A reader adds to the JSON files what it has looked up.
      for (const name of [...this.changed, ...this.names(/^(symbols|types)\.json$/)]) {
        if (this.files.has(name)) writeFileSync(this.pathOf(name), this.files.get(name));
        else rmSync(this.pathOf(name));
      }
      this.changed.clear();
    }
  }

  spoil(random, name) {
    if (!this.words.has(name)) this.words.set(name, wordsInUse(this.files.get(name)));
    this.write(name, mutateBytes(random, this.files.get(name), this.words.get(name)));
  }
}
