import assert from 'node:assert/strict';
import { closeSync, mkdirSync, openSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { launchBinding } from '../../../extension/launch/binding';
import {
  deleteRecording,
  listRecordings,
  newRecordingPath,
  pruneRecordings,
  setSaved,
} from '../../../extension/launch/store';
import { writeManifest } from '../../../extension/recording/manifest';
import { scratch } from '../../support/programs';

async function recordingOfYear(root, year) {
  const directory = path.join(root, `${year}`);
  mkdirSync(directory);
  const startedAt = `${year}-01-01T00:00:00.000Z`;
  await writeManifest(directory, {
    name: 'a',
    command: ['a'],
    cwd: '/',
    capture: 'sampled',
    hints: [],
    startedAt,
  });
  return directory;
}

describe('stored recordings', () => {
  it('are pruned oldest first, except the saved, the running and whatever else lies there', async () => {
    const root = scratch();
    const [running, saved, unsaved] = await Promise.all(
      [2001, 2002, 2003, 2004, 2005].map((year) => recordingOfYear(root, year)),
    );
    const lock = openSync(path.join(running, 'job.lock'), 'w');
    launchBinding().lockJob(lock);
    for (const directory of [saved, unsaved]) await setSaved(directory, true);
    await setSaved(unsaved, false);
    mkdirSync(path.join(root, 'thesis'));
    symlinkSync(await recordingOfYear(scratch(), 2000), path.join(root, 'link'));

    assert.deepEqual(await pruneRecordings(root, 2), [unsaved]);
    await pruneRecordings(root, 0);
    assert.deepEqual(readdirSync(root), ['2001', '2002', 'link', 'thesis']);
    closeSync(lock);
    assert.deepEqual(await pruneRecordings(root, 0), [running]);
  });

  it('are the only folders that can be deleted', async () => {
    const root = scratch();
    const recording = await recordingOfYear(root, 2001);
    await assert.rejects(deleteRecording(root), /not a readable RankScope recording/);
    writeFileSync(path.join(root, 'recording.json'), '{"title": "a song"}');
    await assert.rejects(deleteRecording(root), /damaged/);
    await deleteRecording(recording);
    assert.deepEqual(readdirSync(root), ['recording.json']);
  });

  it('are none before the first job', async () => {
    assert.deepEqual(await listRecordings(path.join(scratch(), 'absent')), []);
  });

  it('get a folder inside the root whatever the job is called', () => {
    assert.match(newRecordingPath('/root', '../é/x y'), /^\/root\/é-x-y-\d{8}-\d{6}-[\da-f]{4}$/);
    assert.match(newRecordingPath('/root', '..'), /^\/root\/job-/);
  });
});
