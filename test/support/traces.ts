import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { CLI, rankscope } from './cli';
import { scratch } from './programs';

export function exportTo(directory, format, out, options = {}) {
  return rankscope(['export', directory, '--format', format, '--out', out], options);
}

export function exportLimited(ulimit, directory, format, out) {
  const line = [process.execPath, CLI, 'export', directory, '--format', format, '--out', out];
  return spawnSync('bash', ['-c', `ulimit ${ulimit}; exec "$@"`, '-', ...line], {
    encoding: 'utf8',
    timeout: 100_000,
  });
}

function exported(directory, format, name) {
  const out = path.join(scratch('trace'), name);
  const { status, stderr, stdout } = exportTo(directory, format, out);
  assert.deepEqual([status, stdout], [0, ''], stderr);
  return { out, said: stderr };
}

export function perfettoOf(directory) {
  const { out, said } = exported(directory, 'perfetto', 'trace.json');
  return { ...readPerfetto(out), said };
}

export function otf2Of(directory) {
  const { out, said } = exported(directory, 'otf2', 'archive');
  return { ...readOtf2(path.join(out, 'traces.otf2')), said };
}

/** Reads a trace's slices and arrows. Checks that no slices overlap, and that each arrow joins two slices. */
export function readPerfetto(file) {
  const { traceEvents: events, metadata } = JSON.parse(readFileSync(file, 'utf8'));
  const nameOf = (kind, key, number) =>
    events.find((event) => event.name === kind && event[key] === number).args.name;
  const tracks = new Map();
  const slices = events.filter(({ ph }) => ph === 'X');
  for (const slice of slices) {
    const { pid, tid, ts, dur } = slice;
    if (!tracks.has(tid)) {
      const rank = Number(/^Rank (\d+)/.exec(nameOf('process_name', 'pid', pid))?.[1]);
      tracks.set(tid, { rank, track: nameOf('thread_name', 'tid', tid), slices: [] });
    }
    const { rank, track, slices: earlier } = tracks.get(tid);
    Object.assign(slice, { rank, track, begin: Math.round(ts * 1000), end: Math.round((ts + dur) * 1000) });
    assert.ok(dur >= 0 && slice.begin >= (earlier.at(-1)?.end ?? 0), `${slice.name} overlaps`);
    earlier.push(slice);
  }
  const enclosing = ({ tid, ts }) => {
    const slice = tracks.get(tid).slices.find(({ begin, end }) => begin < ts * 1000 && ts * 1000 < end);
    assert.ok(slice, 'an arrow hangs in the air');
    return slice;
  };
  const ends = new Map(events.filter(({ ph }) => ph === 'f').map((event) => [event.id, event]));
  const arrows = events
    .filter(({ ph }) => ph === 's')
    .map((start) => {
      assert.ok(start.ts <= ends.get(start.id).ts);
      return { ...start.args, from: enclosing(start), to: enclosing(ends.get(start.id)) };
    });
  assert.equal(ends.size, arrows.length);
  return { slices, arrows, metadata, notes: events.filter(({ cat }) => cat === 'note') };
}

/** Reads an archive with `otf2-print`. Checks that on each location time runs forward and every region closes. */
export function readOtf2(anchor) {
  const { status, stdout, stderr } = spawnSync('otf2-print', ['-Werror', '--show-all', anchor], {
    encoding: 'utf8',
    maxBuffer: 1 << 28,
    timeout: 60_000,
  });
  assert.deepEqual([status, stderr], [0, '']);
  assert.doesNotMatch(stdout, /INVALID/);
  const [definitions, listing] = stdout.replace(/ <\d+>(?!\))/g, '').split('=== Events');
  const locations = new Map(
    [...definitions.matchAll(/^LOCATION +(\d+) .*# Events: (\d+)/gm)].map(([, number, count]) => [
      Number(number),
      { left: Number(count), time: 0, region: undefined },
    ]),
  );
  const events = [...listing.matchAll(/^([A-Z_\d]+) +(\d+) +(\d+) *(.*)$/gm)].map(
    ([, kind, number, time, text]) => {
      const location = locations.get(Number(number));
      const region = /^Region: "(.*)"/.exec(text)?.[1];
      assert.ok(Number(time) >= location.time);
      if (kind === 'ENTER' || kind === 'LEAVE') {
        assert.equal(location.region, kind === 'ENTER' ? undefined : region);
        location.region = kind === 'ENTER' ? region : undefined;
      }
      location.time = Number(time);
      location.left--;
      // A peer is printed with the location that it stands for.
      return {
        kind,
        location: Number(number),
        region: location.region,
        text: text.replace(/\("thread 0" <(\d+)>\)/g, '@$1'),
      };
    },
  );
  for (const { left, region } of locations.values()) assert.deepEqual([left, region], [0, undefined]);
  return { definitions, events };
}
