import type { CallSite } from './call-site';
import type { Direction } from './capture';
import type { Datatype } from './datatype';
import type { Process } from './job';
import type { Layout } from './layout';
import type { SourceLocation } from './source';

/** What the program's debug information says about its data. Without any, the answers are empty. */
export interface ProgramTypes {
  /** The buffers that the probe traced in a process: the first few of each call site and direction. */
  originsOf(process: Process, options?: OriginOptions): Promise<readonly BufferOrigin[]>;
  /** The program's own structs of this size, for each compilation unit of the user's frames, innermost first. */
  structsNear(site: CallSite, size: number): Promise<readonly UnitStructs[]>;
  /** The program's own structs and unions, those of the same compilation units first. */
  list(site: CallSite): Promise<readonly ProgramType[]>;
  /** The arguments of a call as its source has them. Empty where the source cannot be read or is ambiguous. */
  argumentsOf(site: CallSite): Promise<readonly WrittenArgument[]>;
  /** What one of those arguments passes, if it is a variable or a part of one. */
  declarationOf(site: CallSite, position: number): Promise<DeclaredArgument | null>;
  /** Keeps the answers of those two in the recording. Call it after a series of them. */
  save(): Promise<void>;
  /** The variable that receives what a call creates, as the source says. */
  assignedAt(site: CallSite): Promise<AssignedVariable | null>;
  /** Why some types are missing, each as a cause and its remedy. */
  readonly problems: readonly string[];
}

export interface WrittenArgument {
  /** `counts`, `grid->starts[…]`; in Fortran in lower case. Empty for any other expression. */
  readonly name: string;
  /** Its value, if it is a plain integer literal. */
  readonly literal?: number;
  /** A section of a Fortran array whose elements need not follow each other. */
  readonly mayHaveGaps?: boolean;
}

/** The memory whose address an argument passes. In Fortran every argument passes one. */
export interface DeclaredArgument {
  readonly name: string;
  readonly declaredAt: SourceLocation | null;
  /** The type, or for an array that of one element. */
  readonly element: Layout;
  /** At most this many bytes are there. Null if that is not known. */
  readonly bytes: number | null;
  /** A pointer that the call casts, so its memory may hold another type. */
  readonly isCast: boolean;
  /** A parameter or a member of a common block, which other procedures may declare otherwise. */
  readonly isShared: boolean;
  /** False if optimised code may have merged the call with another, whose arguments these are not. */
  readonly isPassed: boolean;
}

export interface AssignedVariable {
  /** `cells`, `grid->cells[i]`. */
  readonly name: string;
  readonly location: SourceLocation;
}

export interface UnitStructs {
  readonly file: string;
  readonly structs: readonly Layout[];
}

export interface OriginOptions {
  /** When it is aborted, the origins found so far are returned. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (fraction: number) => void;
}

export interface ProgramType {
  readonly name: string;
  readonly size: number;
  readonly declaredAt: SourceLocation | null;
  /** Null if the program is no longer on this machine and the recording does not hold the type. */
  layout(): Promise<Layout | null>;
}

/** One buffer argument of one call, and the variables that led to its address at that moment. */
export interface BufferOrigin {
  readonly site: CallSite;
  readonly direction: Direction;
  readonly address: bigint;
  readonly datatype: Datatype;
  /** Elements that the call may touch: for a receive, those posted. Null if they are not one run. */
  readonly count: number | null;
  /** Ordered by how likely each is to be the argument. */
  readonly variables: readonly BufferVariable[];
  /** It lies in the frame of the function that makes the call, and no variable leads to it. */
  readonly isUnnamedLocal?: boolean;
}

/** A variable that holds a buffer, or points to the memory that does. */
export interface BufferVariable {
  /** `cloud`, `grid->cells`. */
  readonly name: string;
  readonly declaredAt: SourceLocation | null;
  /** `stack` and `static` hold the buffer themselves. A `vector` is a `std::vector` with its capacity. */
  readonly storage: 'stack' | 'static' | 'vector' | 'pointer';
  /** For a `pointer`, one element of however many there are; otherwise the whole. Null for `void`. */
  readonly type: Layout | null;
  /** Bytes from the start of `type`'s memory to the buffer. */
  readonly offset: number;
  /** 0 in the user's function that makes the call, 1 in its caller, and so on. */
  readonly depth: number;
  /**
   * How the source of that function's call refers to it. `reinterpreted`: the call has a cast or counts
   * in another type's units. `unknown`: the source could not be read.
   */
  readonly mention: 'named' | 'reinterpreted' | 'unknown' | 'absent';
  /** The language lets its memory hold something else: a common block, a union, a slot out of scope. */
  readonly overlaid: boolean;
  /** It is a parameter itself, and so stands for something of the caller's. */
  readonly isParameter: boolean;
}
