import { deflateSync } from 'node:zlib';
import { UserError } from '../../../../core/user-error';
import { DATA_SCRIPT } from '../data-breakpoints/data-script';
import { CONTENTS_SCRIPT } from '../inspect/contents-script';
import { DIGESTS_SCRIPT } from '../inspect/digests-script';
import { LOCATE_SCRIPT } from '../inspect/locate-script';
import type { MiClient } from '../mi/client';
import { GLOBALS_SCRIPT } from '../variables/globals-script';
import { BASE_SCRIPT } from './base-script';
import { CONDITIONS_SCRIPT } from './conditions-script';
import { FORTRAN_NAMES_SCRIPT } from './fortran-names-script';

const MODULE = [
  BASE_SCRIPT,
  FORTRAN_NAMES_SCRIPT,
  CONDITIONS_SCRIPT,
  GLOBALS_SCRIPT,
  LOCATE_SCRIPT,
  CONTENTS_SCRIPT,
  DIGESTS_SCRIPT,
  DATA_SCRIPT,
].join('');

/** Encodes text as a Python expression, in hex so that no character needs escaping. */
export function pythonText(text: string): string {
  return `bytes.fromhex("${Buffer.from(text).toString('hex')}").decode()`;
}

/** RankScope's module in one gdb's Python. */
export class Python {
  isLoaded = false;

  constructor(private readonly mi: MiClient) {}

  async load(): Promise<void> {
    const create = 'rankscope = type(gdb)("rankscope")';
    // Compressed, since Hydra ends a gdb on another node that is sent more than a pipe holds.
    const source = `__import__("zlib").decompress(bytes.fromhex("${deflateSync(MODULE).toString('hex')}"))`;
    this.isLoaded = await this.run(`${create}; exec(${source}, rankscope.__dict__)`).then(
      () => true,
      () => false,
    );
  }

  /** `what` is the subject of the message if there is no Python. */
  require(what: string): void {
    if (this.isLoaded) return;
    throw new UserError(`${what} needs a gdb with Python.`, 'Install the package gdb, not gdb-minimal.');
  }

  run(statement: string): Promise<unknown> {
    return this.mi.send('-interpreter-exec console', `python ${statement}`);
  }
}
