import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { CHECKS } from '../../../extension/app/checks';
import { ROOT } from '../../support/programs';

const PAGES = [
  'README.md',
  'CHANGELOG.md',
  'examples/README.md',
  ...(readdirSync(path.join(ROOT, 'docs'), { recursive: true }) as string[]).map((file) => `docs/${file}`),
].filter((file) => file.endsWith('.md'));

const read = (file) => readFileSync(path.join(ROOT, file), 'utf8');
const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
const linksOf = (page) =>
  [...read(page).matchAll(/\]\(([^)#:]*)(?:#([^)]*))?\)/g)].map(([, file, anchor]) => ({
    page,
    file: file ? path.join(path.dirname(page), file) : page,
    anchor,
  }));

describe('the docs', () => {
  it('link only to files and headings that exist', () => {
    const isBroken = ({ file, anchor }) =>
      !existsSync(path.join(ROOT, file)) || (anchor && !anchorsOf(file).includes(anchor));
    assert.deepEqual(PAGES.flatMap(linksOf).filter(isBroken), []);
  });

  it('are all listed in the README', () => {
    const listed = ['README.md', ...linksOf('README.md').map(({ file }) => file)];
    assert.deepEqual(
      PAGES.filter((page) => !listed.includes(page)),
      [],
    );
  });

  it('have a section for each kind of finding, which the editor links to', () => {
    const sections = anchorsOf('docs/reference/findings.md');
    assert.deepEqual(
      CHECKS.flatMap(({ kinds }) => kinds).filter((kind) => !sections.includes(kind)),
      [],
    );
  });

  it('name only source files that exist', () => {
    const named = PAGES.flatMap(
      (page) => read(page).match(/(?<=`)(extension|webview|native|scripts|test|bench)\/[\w./-]+(?=`)/g) ?? [],
    );
    assert.deepEqual(
      named.filter((file) => !existsSync(path.join(ROOT, file))),
      [],
    );
  });
});
