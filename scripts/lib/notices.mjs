import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

/** The licences of the npm packages that `files` belong to, and of the library in the relay, whose headers are below `system`. */
export function licenceNotices(files, system = '') {
  const folders = files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []);
  const notices = [...[...new Set(folders)].map(noticeOf), mbedTlsNotice(system)];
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
  return notice(name, version, license, body);
}

/** Mbed TLS's system packages lack the text of Apache-2.0, so it is taken from TypeScript's package. */
function mbedTlsNotice(system) {
  const headers = ['build_info.h', 'version.h'].map((name) =>
    path.join(system, '/usr/include/mbedtls', name),
  );
  const [, version] = /MBEDTLS_VERSION_STRING\s+"(.*)"/.exec(readFileSync(headers.find(existsSync), 'utf8'));
  const licence = readFileSync('node_modules/typescript/LICENSE.txt', 'utf8').trim();
  return notice('Mbed TLS', version, 'Apache-2.0', `Copyright The Mbed TLS Contributors\n\n${licence}`);
}

function notice(name, version, license, body) {
  return `${'='.repeat(78)}\n${name} ${version} (${license})\n\n${body}\n`;
}
