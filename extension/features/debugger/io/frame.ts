import * as v from 'valibot';
import type { SourceLocation } from '../../../core/source';
import { messageOf, UserError } from '../../../core/user-error';
import { isLibraryModule, isLibrarySource, locationOf } from '../../../recording/debug-info/library-code';
import type { GdbHandle } from './gdb-handle';
import type { Libraries } from './libraries';
import { GdbError, type MiReply } from './mi/client';
import { type MiTuple, text, tuples } from './mi/values';
import { pythonText } from './python/python';

const FORTRAN_SOURCE = /\.f(or|pp|tn|77|90|95|03|08|18)?$/i;
const REFUSED_CALL = 'may-call-functions';
/** gdb's messages for a variable that was optimised out. */
const OPTIMISED = /optimized out|Location address is not set/;
const PYTHON_REPLY = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ result: v.optional(v.unknown()), error: v.optional(v.string()) }),
);
/** The time limit for a function call in an expression, during which gdb serves no other rank. */
const CALL_LIMIT_SECONDS = 3;

export function isFortranSource(file: string): boolean {
  return FORTRAN_SOURCE.test(file);
}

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
    return isFortranSource(this.location?.file ?? '');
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

  /** Like `command`, but gdb may call the program's functions. */
  async commandWithCalls(operation: string, ...parameters: readonly string[]): Promise<MiReply> {
    const { mi } = this.rank.gdb;
    const limit = setTimeout(() => this.rank.abandonCall(), CALL_LIMIT_SECONDS * 1000);
    const began = performance.now();
    void mi.attempt('-gdb-set may-call-functions on');
    const reply = this.exchange(operation, parameters);
    void mi.attempt('-gdb-set may-call-functions off');
    try {
      return await reply;
    } catch (error) {
      if (performance.now() - began < CALL_LIMIT_SECONDS * 1000) throw error;
      throw new UserError(
        `The call did not return within ${CALL_LIMIT_SECONDS} s, and was abandoned.`,
        'It may have waited for a rank or thread that is stopped.',
      );
    } finally {
      clearTimeout(limit);
    }
  }

  /** The expression as gdb must be given it, which differs where Fortran names are keywords to gdb. */
  async spell(expression: string): Promise<string> {
    const canDiffer = this.isFortran && this.rank.gdb.python.isLoaded;
    return canDiffer ? this.python(v.string(), 'spell', expression) : expression;
  }

  /** Calls none of the program's functions. */
  async evaluate(expression: string): Promise<string> {
    return text(await this.command('-data-evaluate-expression', await this.spell(expression)), 'value');
  }

  async evaluateWithCalls(expression: string): Promise<string> {
    const { fields } = await this.commandWithCalls('-data-evaluate-expression', await this.spell(expression));
    return text(fields, 'value');
  }

  /** Runs a gdb console command and returns its output. */
  async console(command: string): Promise<string> {
    return (await this.exchange('-interpreter-exec', ['console', command])).printed;
  }

  /** Calls a function of RankScope's Python module, with this frame selected. Arguments and result are JSON. */
  async python<Schema extends v.GenericSchema>(
    schema: Schema,
    name: string,
    ...args: readonly unknown[]
  ): Promise<v.InferOutput<Schema>> {
    const call = `rankscope.respond(rankscope.${name}, ${pythonText(JSON.stringify(args))})`;
    const printed = await this.console(`python ${call}`);
    const { result, error } = v.parse(PYTHON_REPLY, printed.trim().split('\n').at(-1));
    if (error === undefined) return v.parse(schema, result);
    throw explained(
      new GdbError(OPTIMISED.test(error) ? 'It is optimised out. Build with -O0 or -Og.' : error),
    );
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

  private exchange(operation: string, parameters: readonly string[]): Promise<MiReply> {
    return this.rank.gdb.mi
      .exchange(`${operation} --thread ${this.thread.id} --frame ${this.level}`, ...parameters)
      .catch((error: unknown) => {
        throw explained(error);
      });
  }
}

function explained(error: unknown): unknown {
  if (!messageOf(error).includes(REFUSED_CALL)) return error;
  return new UserError('This calls a function, which could change the rank.', 'Use the debug console.');
}
