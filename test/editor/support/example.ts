import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from '../../support/programs';

/**
 * The example ends after a minute, which a busy machine may spend on one test. This edits it, as a user may, to
 * run five times as long. Returns the path of the program that the editor will build.
 */
export function lengthenExample(editor) {
  const folder = path.join(editor.home, 'data', 'User', 'globalStorage', 'rankscope.rankscope', 'examples');
  const source = readFileSync(path.join(ROOT, 'examples', 'particles.c'), 'utf8');
  const longer = source.replace('atoi(argv[1]) : 200;', 'atoi(argv[1]) : 1000;');
  assert.notEqual(longer, source);
  mkdirSync(folder, { recursive: true });
  writeFileSync(path.join(folder, 'particles.c'), longer);
  return path.join(folder, 'particles');
}
