import assert from 'node:assert/strict';
import fc from 'fast-check';
import { memoryFlags } from '../../../extension/core/opencl-constants';
import { loaderProblem } from '../../../extension/core/opencl-machine';
import { infoOf, stateOf } from '../../../extension/features/opencl/describe';
import { skippedNotes } from '../../../extension/features/opencl/device-memory';
import { openGroup, outlineOf } from '../../../extension/features/opencl/outline';
import { ObjectRegistry } from '../../../extension/features/opencl/registry';

const logOf = (metadata) => ({
  about: () => metadata,
  site: (id) => ({
    key: `${id}`,
    call: 'clCall',
    frames: [],
    stack: [],
    caller: null,
    location: { file: '/a.c', line: id % 100 },
  }),
});
const created = (id, kind, parent?, more = {}) => ({
  fact: 'opencl.created',
  id,
  kind,
  parent,
  handle: `0x${id.toString(16)}`,
  site: 1,
  time: 0,
  ...more,
});
const destroyed = (id) => ({ fact: 'opencl.destroyed', id, site: 2, time: 0 });
const BASE = [
  created(1, 'platform'),
  created(2, 'device', 1),
  created(3, 'context', 2),
  created(4, 'queue', 3),
];

function registryOf(metadata) {
  const registry = new ObjectRegistry();
  registry.update(logOf([...BASE, ...metadata]));
  return registry;
}

describe('OpenCL objects', () => {
  it('have a 64-bit handle, a context and a platform, and print as kind, handle and context', () => {
    const registry = registryOf([created(5, 'buffer', 3, { handle: '0xfffffffffffffff1' })]);
    const [platform, device, context, , buffer] = registry.objects;
    assert.equal(buffer.handle, 2n ** 64n - 15n);
    assert.equal(`${buffer}`, 'buffer 0xfffffffffffffff1 in context 0x3');
    assert.deepEqual([`${context}`, `${device}`], ['context 0x3', 'device 0x2']);
    assert.ok(buffer.context === context && buffer.platform === platform && device.platform === platform);
    assert.deepEqual([platform.context, device.context], [null, null]);
  });

  it('say when a count is sampled, and where the last reference went', () => {
    const references = (count, more = {}) => ({ fact: 'opencl.references', id: 3, count, site: 7, ...more });
    assert.equal(stateOf(registryOf([references(2, { sampled: true })]).get(3)), 'about 2 refs');
    assert.equal(stateOf(registryOf([references(0)]).get(3)), 'released but kept alive');
    const gone = registryOf([references(0), destroyed(4), destroyed(3)]).get(3);
    assert.deepEqual([stateOf(gone), gone.releasedAt.location.line], ['released', 7]);
  });

  it('put flags in words and keep unknown bits', () => {
    assert.equal(memoryFlags(36), 'READ_ONLY | COPY_HOST_PTR');
    assert.equal(memoryFlags(2 ** 32 + 64 + 1), 'READ_WRITE | 0x40 | 0x100000000');
    assert.equal(memoryFlags(0), '');
  });

  it('count damaged records and go on', () => {
    const damaged = [
      created(4, 'queue', 3),
      destroyed(99),
      destroyed(1),
      created(6, 'teapot'),
      created(7, 'event', 4, { handle: '0xZ' }),
    ];
    const registry = registryOf([...damaged, created(8, 'event', 4)]);
    assert.deepEqual(registry.omissions, ['5 damaged OpenCL records could not be read.']);
    assert.deepEqual(registry.totals, { alive: 3, released: 0 });
  });

  it('keep the reason why a snapshot was skipped', () => {
    const snapshot = (skipped) => ({ fact: 'opencl.snapshot', id: 5, command: 1, before: false, skipped });
    const reasons = ['mapped', 'overtaken', 'backlog', 'budget', 'failed'];
    const registry = registryOf([created(5, 'buffer', 3), ...reasons.map(snapshot)]);
    assert.deepEqual(registry.omissions, []);
    const notes = skippedNotes(registry, registry.get(5));
    assert.equal(notes.length, reasons.length);
    assert.ok(notes.includes('1 snapshot was left out because the disk budget had no room.'));
    assert.match(registryOf([created(5, 'buffer', 3), snapshot('teapot')]).omissions[0], /1 damaged/);
  });

  it('refuse a chain of parents that no driver makes', () => {
    const chain = Array.from({ length: 20_000 }, (_, i) => created(i + 5, 'buffer', i + 4));
    assert.match(registryOf(chain).omissions[0], /damaged/);
  });

  it('come out the same however the records are divided', () => {
    const id = fc.integer({ min: 1, max: 12 });
    const fact = fc.oneof(
      fc.tuple(id, fc.constantFrom('buffer', 'program', 'kernel'), id).map((args) => created(...args)),
      id.map(destroyed),
      fc.record({ fact: fc.constant('opencl.references'), id, count: fc.nat(3) }),
      fc.record({ fact: fc.constant('opencl.build'), id, status: fc.integer({ min: -4, max: 1 }) }),
    );
    const summary = (registry) => [
      registry.totals,
      registry.omissions,
      [...registry.objects].map((object) => [`${object}`, stateOf(object), infoOf(object)]),
    ];
    fc.assert(
      fc.property(fc.array(fact, { size: 'medium' }), fc.integer({ min: 1, max: 5 }), (metadata, limit) => {
        const piecemeal = new ObjectRegistry();
        piecemeal.update(logOf([...BASE, ...metadata.slice(0, 3)]));
        while (!piecemeal.update(logOf([...BASE, ...metadata]), limit));
        assert.deepEqual(summary(piecemeal), summary(registryOf(metadata)));
      }),
      { seed: 1 },
    );
  });

  it('group by line, and reach each of 100,000 events through lists of at most 100', () => {
    // Sites 1 and 101 are one line, as when it is inlined twice.
    const events = Array.from({ length: 100_000 }, (_, i) =>
      created(i + 5, 'event', 4, { site: i % 2 ? 1 : 101 }),
    );
    const { children } = registryOf([...events, ...events.slice(3).map(({ id }) => destroyed(id))]).get(4);
    const ids = (entries) => {
      assert.ok(entries.length <= 100);
      return entries.flatMap((entry) => (entry.group ? ids(openGroup(entry.group)) : entry.object.id));
    };
    assert.deepEqual(
      outlineOf(children, false).map(({ object }) => object.id),
      [5, 6, 7],
    );
    const all = outlineOf(children, true);
    assert.deepEqual(
      all.map(({ group }) => [group.title, group.alive]),
      [['100,000 events', 3]],
    );
    assert.deepEqual(
      ids(all),
      events.map(({ id }) => id),
    );
    assert.equal(openGroup(openGroup(all[0].group)[1].group)[2].group.title, '10,201–10,300');
  });

  it('name a loader through which nothing is observed', () => {
    const machine = { loader: '/opt/libOpenCL.so.1', platforms: [] };
    assert.match(loaderProblem({ ...machine, observable: false }), /\/opt\/libOpenCL.*ocl-icd-libopencl1/);
    assert.equal(loaderProblem({ ...machine, observable: true }), null);
  });
});
