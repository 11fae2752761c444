import { readdirSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from './shell.mjs';

const FOLDER = path.join('test', 'editor');
/** These features take about half of the processor time. */
const FIRST_WINDOW = ['jobs', 'hangs', 'timeline'];
/** It ends in another folder, so a file after it would have to load the window again. */
const LAST = path.join('opencl', 'run-kernel.test.ts');

/** The files of test/editor, as one list for each window. */
export function editorTestFiles() {
  const all = readdirSync(path.join(ROOT, FOLDER), { recursive: true })
    .filter((file) => file.endsWith('.test.ts') && file !== LAST)
    .sort()
    .concat(LAST);
  return [true, false].map((isFirst) =>
    all
      .filter((file) => FIRST_WINDOW.includes(path.dirname(file)) === isFirst)
      .map((file) => path.join(FOLDER, file)),
  );
}
