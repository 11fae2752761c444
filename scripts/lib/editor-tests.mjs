import { readdirSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from './shell.mjs';

const FOLDER = path.join('test', 'editor');
/** These features take about half of the time. */
const FIRST_WINDOW = ['jobs', 'hangs', 'timeline'];

/** The files of test/editor, as one list for each window. */
export function editorTestFiles() {
  const all = readdirSync(path.join(ROOT, FOLDER), { recursive: true })
    .filter((file) => file.endsWith('.test.ts'))
    .sort();
  return [true, false].map((isFirst) =>
    all
      .filter((file) => FIRST_WINDOW.includes(path.dirname(file)) === isFirst)
      .map((file) => path.join(FOLDER, file)),
  );
}
