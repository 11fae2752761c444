import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

/** The licences of the npm packages that `files` belong to. */
export function licenceNotices(files) {
  const folders = files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []);
  const notices = [...new Set(folders)].map(noticeOf);
  return `RankScope contains these packages.\n\n${[...new Set(notices)].sort().join('\n')}`;
}

function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(
    readFileSync(path.join(folder, 'package.json'), 'utf8'),
  );
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
    .map((file) => readFileSync(path.join(folder, file), 'utf8').trim());
  const holder = author?.name ?? author ?? 'its authors';
  const body =
    texts.join('\n\n') || `By ${holder}, under the ${license} licence. The package has no licence file.`;
  return `${'='.repeat(78)}\n${name} ${version} (${license})\n\n${body}\n`;
}
