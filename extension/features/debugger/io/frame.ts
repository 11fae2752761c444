import type { SourceLocation } from '../../../core/source';
import { UserError } from '../../../core/user-error';
import { isLibraryModule, isLibrarySource, locationOf } from '../../../recording/debug-info/library-code';
import type { GdbHandle } from './gdb-handle';
import type { Libraries } from './libraries';
import type { MiReply } from './mi/client';
import { type MiTuple, text, tuples } from './mi/values';

const FORTRAN_SOURCE = /\.f(or|pp|tn|77|90|95|03|08|18)?$/i;
const CALL = /[\w>)\]]\s*\(/;
/** The time limit for a function call in an expression, during which gdb serves no other rank. */
const CALL_LIMIT_SECONDS = 3;

/** The part of a rank that its frames and their variables use. */
export interface FrameRank {
  readonly number: number;
  readonly executable: string;
  readonly gdb: GdbHandle;
  readonly libraries: Libraries;
  readonly variableObjects: string[];
  frames(): Promise<Frame[]>;
  abandonCall(): void;
}

/** The part of a thread that its frames use. */
interface FrameThread {
  readonly id: number;
  readonly rank: FrameRank;
  frames(): Promise<Frame[]>;
}

/** A frame of a stopped thread. It is valid until its rank runs again. */
export class Frame {
  readonly rank: FrameRank;
  readonly level: number;
  readonly name: string;
  readonly address: bigint;
  readonly location: SourceLocation | null;
  /** The file that holds its code. */
  readonly module: string;

  constructor(
    readonly thread: FrameThread,
    fields: MiTuple,
  ) {
    const address = text(fields, 'addr');
    this.rank = thread.rank;
    this.level = Number(text(fields, 'level'));
    this.address = address.startsWith('0x') ? BigInt(address) : 0n;
    this.name = text(fields, 'func').replace(/^(\?\?)?$/, address);
    this.location = locationOf({ file: text(fields, 'fullname'), line: Number(text(fields, 'line')) });
    this.module =
      text(fields, 'from') || (this.rank.libraries.at(this.address)?.file ?? this.rank.executable);
  }

  get isFortran(): boolean {
    return FORTRAN_SOURCE.test(this.location?.file ?? '');
  }

  /** Whether the frame is in MPI, the probe or a language runtime. */
  get inLibrary(): boolean {
    return isLibraryModule(this.module) || this.name.startsWith('<');
  }

  /** Whether the frame is at a line that the user wrote. */
  get isUserCode(): boolean {
    return this.location !== null && !this.inLibrary && !isLibrarySource(this.location.file);
  }

  async command(operation: string, ...parameters: readonly string[]): Promise<MiTuple> {
    return (await this.exchange(operation, parameters)).fields;
  }

  async evaluate(expression: string): Promise<string> {
    return text(await this.command('-data-evaluate-expression', expression), 'value');
  }

  /** Runs a gdb console command and returns its output. */
  async console(command: string): Promise<string> {
    return (await this.exchange('-interpreter-exec', ['console', command])).printed;
  }

  /** Returns fewer bytes than requested if the readable memory ends sooner. */
  async readMemory(address: bigint, count: number): Promise<Uint8Array> {
    const reply = await this.command('-data-read-memory-bytes', `${address}`, `${count}`).catch(() => ({}));
    const first = tuples(reply, 'memory').find((block) => BigInt(text(block, 'begin')) === address);
    return Buffer.from(text(first ?? {}, 'contents'), 'hex');
  }

  async writeMemory(address: bigint, bytes: Uint8Array): Promise<void> {
    await this.command('-data-write-memory-bytes', `${address}`, Buffer.from(bytes).toString('hex'));
  }

  private async exchange(operation: string, parameters: readonly string[]): Promise<MiReply> {
    const place = `--thread ${this.thread.id} --frame ${this.level}`;
    const mayCall = parameters.some((parameter) => CALL.test(parameter));
    const limit = mayCall ? setTimeout(() => this.rank.abandonCall(), CALL_LIMIT_SECONDS * 1000) : undefined;
    const began = performance.now();
    try {
      return await this.rank.gdb.mi.exchange(`${operation} ${place}`, ...parameters);
    } catch (error) {
      if (!mayCall || performance.now() - began < CALL_LIMIT_SECONDS * 1000) throw error;
      throw new UserError(
        `The call did not return within ${CALL_LIMIT_SECONDS} s, and was abandoned.`,
        'It may have waited for a rank or thread that is stopped.',
      );
    } finally {
      clearTimeout(limit);
    }
  }
}
