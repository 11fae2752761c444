import { execFileSync } from 'node:child_process';
import { dataOf } from '../../extension/features/buffers/buffer-data';
import { pickledJson } from '../../extension/features/buffers/pickle/json';
import { readPickled } from '../../extension/features/buffers/pickle/pickled';
import { sourcePath } from './programs';

const BYTE = { name: 'MPI_BYTE' };
const NO_OTHER_BUFFERS = { captures: async () => ({ captures: [] }) };

/** Pickles that a real Python made, each with the JSON that it should give. */
export function realPickles(python = '/usr/bin/python3') {
  const output = execFileSync(python, [sourcePath('python/pickles.py')], {
    encoding: 'utf8',
    maxBuffer: 1 << 26,
    timeout: 60_000,
  });
  return JSON.parse(output).map(({ hex, expected }) => ({ bytes: Buffer.from(hex, 'hex'), expected }));
}

/** Reads bytes as a message of which only the first `kept` were kept. `counts` divides it among ranks. */
export function unpickle(bytes, kept = bytes.length, counts = []) {
  const blocks = counts.map((count, peer) => ({ count, peer, datatype: BYTE }));
  const capture = { datatype: BYTE, blocks, process: { id: 0 } };
  return readPickled(NO_OTHER_BUFFERS, capture, dataOf(bytes.subarray(0, kept), bytes.length));
}

/** `{object}` or `{partialObject}`. */
export function jsonOf(pickled) {
  return JSON.parse(`{${pickledJson(pickled)}}`);
}
