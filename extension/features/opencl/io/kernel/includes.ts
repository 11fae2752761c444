import { readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import { findAsync, isFile } from '../../../../launch/files';

const INCLUDE = /^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]/gm;
const MAX_FILES = 100;
const MAX_FILE_BYTES = 2 ** 20;

/** Inlines each header that can be found, once, so that its types can be parsed. */
export async function withIncludes(source: string, file: string, options = ''): Promise<string> {
  const home = path.dirname(file);
  const searched = [...options.matchAll(/(?:^|\s)-I\s*(?:"([^"]*)"|(\S+))/g)].map(
    ([, quoted, plain]) => quoted ?? plain ?? '',
  );
  const seen = new Set([file]);
  const expand = async (text: string, folder: string): Promise<string> => {
    let [expanded, end] = ['', 0];
    for (const { 0: directive, 1: name = '', index } of text.matchAll(INCLUDE)) {
      const candidates = [folder, home, ...searched].map((one) => path.resolve(home, one, name));
      const found = await findAsync(candidates, isFile);
      if (!found || seen.has(found) || seen.size > MAX_FILES) continue;
      if ((await stat(found)).size > MAX_FILE_BYTES) continue;
      seen.add(found);
      // The compiler reports a header that cannot be read.
      const header = await readFile(found, 'utf8').catch(() => '');
      expanded += `${text.slice(end, index)}${await expand(header, path.dirname(found))}\n`;
      end = index + directive.length;
    }
    return expanded + text.slice(end);
  };
  return expand(source, home);
}
