import { vectorOf } from './builtin-types';
import { evaluateTokens, type ConstantScope } from './constants';
import { errorAt } from './limits';
import type { Packing } from './record-layout';
import { tidySpecifiers, type Attribute, type MarkedToken } from './specifiers';
import type { CType, TypeScope } from './type-scope';

const MAX_ALIGNMENT = 2 ** 28;

/** Assigns each attribute to exactly one declaration, and evaluates it. */
export class AttributeReader {
  private readonly used = new Set<Attribute>();

  constructor(
    private readonly tokens: readonly MarkedToken[],
    private readonly scope: TypeScope,
    private readonly constants: ConstantScope,
  ) {}

  asVector(type: CType, attributes: readonly Attribute[]): CType {
    const attribute = attributes.find(({ name }) => name === 'vector_size' || name === 'ext_vector_type');
    if (!attribute) return type;
    const element = this.scope.complete(type, attribute.line);
    const length =
      this.argumentOf(attribute) / (attribute.name === 'vector_size' ? element.layout.extent : 1);
    if (![1, 2, 3, 4, 8, 16, 32, 64].includes(length))
      throw errorAt(attribute.line, `a vector cannot have ${length} elements.`, 'Check its size.');
    return vectorOf(element, length, '');
  }

  packingOf(attributes: readonly Attribute[]): Packing {
    const alignments = attributes
      .filter(({ name }) => name === 'aligned' || name === 'alignas')
      .map((attribute) => {
        const value = attribute.argument.length === 0 ? 16 : this.argumentOf(attribute);
        if (value === 0 || (value <= MAX_ALIGNMENT && Number.isInteger(Math.log2(value)))) return value;
        throw errorAt(attribute.line, `an alignment cannot be ${value}.`, 'Use a power of two.');
      });
    return { packed: attributes.some(({ name }) => name === 'packed'), aligned: Math.max(0, ...alignments) };
  }

  argumentOf({ name, argument, line }: Attribute): number {
    const tokens = tidySpecifiers(argument).slice(0, -1);
    const type =
      name === 'alignas' && tokens.length <= 2
        ? this.scope.resolved({ pending: tokens.at(-1)?.text ?? '' })
        : null;
    return type?.alignment ?? Number(evaluateTokens(tokens, line, this.constants));
  }

  /** Claims the unclaimed attributes attached to the tokens from `first` to `last`. */
  take(first: number, last: number, except?: Attribute['name']): Attribute[] {
    const taken = this.tokens
      .slice(first, last + 1)
      .flatMap((token) => token.attributes ?? [])
      .filter((attribute) => !this.used.has(attribute) && attribute.name !== except);
    for (const attribute of taken) this.used.add(attribute);
    return taken;
  }
}
