import type { Architecture } from '../../core/architecture';
import type { UserError } from '../../core/user-error';
import { forArchitecture } from '../for-architecture';
import { AMBIGUOUS_NAME, builtinType, type Dialect } from './builtin-types';
import { errorAt } from './limits';
import type { AlignedType } from './record-layout';
import type { Token } from './tokens';

/** An incomplete type, known only by name. That is enough for a pointer to it, or for a forward typedef. */
export interface PendingType {
  readonly pending: string;
}
export type CType = AlignedType | PendingType;

/** The names that the pasted text has declared so far. A tag is keyed as `struct name`, whatever its kind. */
export class TypeScope {
  readonly types = new Map<string, CType>();
  readonly constants = new Map<string, bigint>([
    ['false', 0n],
    ['true', 1n],
  ]);

  constructor(
    private readonly dialect: Dialect,
    readonly architecture: Architecture,
  ) {}

  named(name: string): CType {
    return (
      this.types.get(name) ?? this.types.get(`struct ${name}`) ?? this.builtin(name) ?? { pending: name }
    );
  }

  private builtin(name: string): AlignedType | null {
    const type = builtinType(name, this.dialect);
    return type && { ...type, layout: forArchitecture(type.layout, this.architecture) };
  }

  /** Null if it is still not defined. */
  resolved(type: CType): AlignedType | null {
    const found = 'pending' in type ? this.named(type.pending) : type;
    return 'pending' in found ? null : found;
  }

  complete(type: CType, line: number): AlignedType {
    const found = this.resolved(type);
    if (found) return found;
    throw undefinedType('pending' in type ? type.pending : '', line);
  }

  valueOf({ text, line }: Token): bigint {
    const value = this.constants.get(text);
    if (value !== undefined) return value;
    throw errorAt(
      line,
      `the value of ${text} is not known.`,
      `Add "#define ${text} …" above, or write the number.`,
    );
  }
}

function undefinedType(name: string, line: number): UserError {
  if (AMBIGUOUS_NAME.test(name)) {
    return errorAt(
      line,
      `${name} may be an OpenCL vector or a scalar.`,
      `Write cl_${name} for the vector, or paste its typedef.`,
    );
  }
  if (name === 'void') return errorAt(line, 'void has no size.', 'Name the type of the data.');
  return errorAt(line, `the type ${name} is not defined.`, 'Paste its definition above this line.');
}
