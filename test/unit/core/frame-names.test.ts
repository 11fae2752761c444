import assert from 'node:assert/strict';
import { isAt, pathNameIn } from '../../../extension/core/path-names';
import { foldStack } from '../../../extension/core/stack';
import { nameOfCall, placeOf, PYTHONS_EXIT, shortName } from '../../../extension/core/wording';
import { callTree } from '../../../extension/features/jobs/call-tree';
import { methodOf } from '../../../extension/recording/debug-info/python-method';
import { symbolOfStack } from '../../../extension/recording/symbols';

const PACKAGES = '/usr/lib/python3/dist-packages';
const native = (caller, module) => ({
  caller,
  address: { module, buildId: '', offset: 16 },
  location: null,
  library: true,
});
const python = (caller, file, library = false) => ({
  caller,
  address: null,
  location: { file, line: 3 },
  library,
});
const siteOf = (stack) => ({
  key: 'key',
  call: 'MPI_Bcast',
  frames: stack.flatMap(({ address }) => address ?? []),
  stack,
  ...symbolOfStack(stack),
});

const BCAST = native('Bcast', `${PACKAGES}/mpi4py/MPI.cpython-311-x86_64-linux-gnu.so`);
const SCRIPT = python('<module>', '/a/fit.py');
const H5PY = [
  native('H5FD_write', '/usr/lib/libhdf5.so.103'),
  native('H5Dwrite', '/usr/lib/libhdf5.so.103'),
  python('__setitem__', `${PACKAGES}/h5py/_hl/dataset.py`, true),
  native('wrapper', `${PACKAGES}/h5py/_objects.cpython-311-x86_64-linux-gnu.so`),
  SCRIPT,
];

describe('the names of frames', () => {
  it('lack the return type of a function template, and nothing of the name', () => {
    const names = {
      'void ddSendrecv<float>(gmx_domdec_t const*, int)': 'ddSendrecv',
      'std::vector<int> const& a::b<int>(int) const': 'a::b',
      'unsigned long* (anonymous namespace)::f<int>(int)': '(anonymous namespace)::f',
      'Grid::operator int<int>() const': 'Grid::operator int',
      'operator new(unsigned long)': 'operator new',
      '<lambda>': '<lambda>',
    };
    assert.deepEqual(Object.keys(names).map(shortName), Object.values(names));
  });

  it("give a Python extension's package, in a form that --at takes", () => {
    const lines = (stack) => foldStack(stack).map(({ text }) => text);
    assert.deepEqual(lines([BCAST, SCRIPT]), ['Bcast (mpi4py)', 'fit.py:3']);
    assert.equal(lines(H5PY)[1], 'wrapper (h5py, 2 frames down to __setitem__)');
    for (const stack of [[BCAST, SCRIPT], H5PY])
      for (const line of lines(stack)) assert.ok(isAt(siteOf(stack), line), line);
    assert.ok(!isAt(siteOf(H5PY), 'Bcast (h5py)'));
  });

  it('tell a numbered path from its siblings, which have the same lines', () => {
    const sites = ['a', 'b'].map((key) => ({ ...siteOf([BCAST, SCRIPT]), key }));
    const process = { sites: sites.map((site) => ({ site })) };
    const chosenBy = (place) => sites.filter((site) => isAt(site, place, [process])).map(({ key }) => key);
    assert.equal(pathNameIn(process, sites[1]), 'fit.py:3, path 2');
    assert.deepEqual(['fit.py:3', 'fit.py:3, path 2', 'fit.py:3, path 3'].map(chosenBy), [
      ['a', 'b'],
      ['b'],
      [],
    ]);
  });

  it("give a script's top level its file's name in the call tree", () => {
    const site = siteOf([BCAST, python('<lambda>', '/a/fit.py'), SCRIPT]);
    const sites = [{ site, calls: 1, bytesSent: 0, bytesReceived: 0, seconds: 1 }];
    const below = ({ children }) => [...children.values()].flatMap((node) => [node.name, ...below(node)]);
    assert.deepEqual(below(callTree([{ sites, metadata: { about: () => [] } }], 'top-down', false)), [
      'fit.py',
      '<lambda>',
      'Bcast',
      'MPI_Bcast',
    ]);
  });

  it('give the method behind a decorator, and none that the call names already', () => {
    assert.equal(methodOf(H5PY), '__setitem__');
    assert.equal(nameOfCall({ call: 'MPI_Comm_split', method: 'Split' }), 'MPI_Comm_split');
    assert.equal(nameOfCall({ call: 'MPI_Allgatherv_c', method: 'Allgatherv' }), 'MPI_Allgatherv_c');
    assert.equal(nameOfCall({ call: 'MPI_Allgatherv', method: 'allgather' }), 'allgather › MPI_Allgatherv');
  });

  it("put no call inside Python's import or exit", () => {
    const importer = python('<module>', `${PACKAGES}/mpi4py/futures/_lib.py`, true);
    assert.equal(
      placeOf(siteOf([BCAST, python('_load', '<frozen importlib._bootstrap>', true), importer])),
      '_lib.py:3',
    );
    const importing = ['._bootstrap', '._bootstrap_external'].map((part) =>
      python('_load', `<frozen importlib${part}>`, true),
    );
    assert.deepEqual(
      foldStack(importing).map(({ text }) => text),
      ['_load (importlib, 2 frames)'],
    );
    const atExit = { ...siteOf([native(null, '/usr/bin/python3.11')]), caller: PYTHONS_EXIT };
    assert.equal(placeOf(atExit), "Python's exit");
    assert.ok(isAt(atExit, "Python's exit"));
  });
});
