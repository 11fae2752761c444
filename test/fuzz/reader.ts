import assert from 'node:assert/strict';
import path from 'node:path';
import { RECORD_KIND } from '../../extension/generated/format';
import { readCaptures } from '../../extension/generated/rows';
import { openNativeReader } from '../../extension/recording/addon';
import { Specimen } from './seeds';

/** The addon's readers alone, on changed binary files. They may refuse, but not crash or run on. */
export function fuzzReader(seeds, folder) {
  const specimens = seeds.map((seed) => new Specimen(seed, path.join(folder, path.basename(seed))));
  return async (random) => {
    const specimen = random.pick(specimens);
    specimen.spoil(random, random.pick(specimen.names(/^processes/)));
    await specimen.use((directory) => readAll(directory, random));
  };
}

export async function readAll(directory, random) {
  const refused = () => undefined;
  const reader = openNativeReader(directory, path.join(directory, 'job.lock'), new Date(0));
  const { processes } = await reader.refresh(false);
  const sites = Array.from({ length: 16 }, () => random.below(32));
  for (const { process } of processes) {
    await reader.setCopies(process, [sites.slice(0, 8), sites.slice(8)]);
    const query = { processes: [{ process }], since: -Infinity, newestFirst: random.below(2) === 0 };
    const page = await reader.find({ ...query, skip: 0, limit: Infinity }).catch(refused);
    const captures = page ? readCaptures(page.captures) : [];
    if (captures.length > 0) {
      const room = new Uint8Array(random.pick([8, 4096]));
      const size = await reader
        .payload(process, random.pick(captures).id, random.below(16), room)
        .catch(refused);
      assert.ok((size ?? 0) <= room.length);
    }
    for (let position = 0, more = true; more;) {
      const events = await reader.events(process, position, 1 << 16, RECORD_KIND.call).catch(refused);
      more = events?.more;
      assert.ok(!more || events.next > position, 'the events do not advance');
      position = events?.next;
    }
  }
}
