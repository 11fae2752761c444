import type { SyntaxNode } from '@lezer/common';
import { arrayOf, complexOf, scalarOf, type Enumerator } from '../../core/layout';
import { withEnumerators } from '../enums';
import { AttributeReader } from './attribute-reader';
import { evaluate, type ConstantScope } from './constants';
import { checkNesting, errorAt, withinLimits } from './limits';
import { layOutRecord, type AlignedType, type Member, type Packing } from './record-layout';
import type { Attribute, MarkedToken } from './specifiers';
import { UNNAMED } from './statements';
import { partsOf, Syntax } from './syntax';
import type { CType, TypeScope } from './type-scope';

const POINTER: AlignedType = { layout: scalarOf('pointer', 8, 'pointer'), alignment: 8 };
const DECLARATOR = /Declarator$|^(Field|Type)?Identifier$/;
const SPECIFIER = /^(Struct|Union|Class|Enum)Specifier$|^TypeIdentifier$|^TemplateType$/;

interface Declared {
  readonly name: string;
  readonly type: CType;
}

/** Walks the tree of some statements, adding their types and constants to a scope. */
export class DeclarationReader {
  private readonly attributes: AttributeReader;
  private readonly constants: ConstantScope = {
    valueOf: (name) => this.scope.valueOf(name),
    measure: (syntax, node, what) => {
      const { layout, alignment } = new DeclarationReader(syntax, this.scope).described(node);
      return BigInt(what === 'size' ? layout.extent : alignment);
    },
  };

  constructor(
    private readonly syntax: Syntax<MarkedToken>,
    private readonly scope: TypeScope,
  ) {
    this.attributes = new AttributeReader(syntax.tokens, scope, this.constants);
  }

  /** Returns the members or variables that the statements under `parent` declare. */
  read(parent = this.syntax.root): Member[] {
    return partsOf(parent).flatMap((statement) => this.statement(statement));
  }

  private statement(node: SyntaxNode): Member[] {
    const parts = SPECIFIER.test(node.name) ? [node] : partsOf(node);
    const line = this.lineOf(node);
    if (node.name === 'AliasDeclaration' && parts[1] && parts[2]) {
      this.define(this.syntax.tokenOf(parts[1]).text, this.describedType(parts[2]), []);
      return [];
    }
    const specifier = parts.find((part) => SPECIFIER.test(part.name));
    if (!specifier || !(specifier === node || /^(Field)?Declaration$|^TypeDefinition$/.test(node.name))) {
      throw errorAt(
        line,
        `"${this.syntax.tokenOf(node).text}" does not begin a declaration.`,
        'Remove it, or paste its #define.',
      );
    }
    const base = this.specified(specifier);
    const declarators = parts
      .slice(parts.indexOf(specifier) + 1)
      .filter((part) => DECLARATOR.test(part.name));
    const shared = this.attributes.take(
      this.syntax.rangeOf(node)[0],
      this.syntax.rangeOf(declarators[0] ?? specifier)[0],
    );
    const isStatic = parts.some((part) => part.name === 'static');
    if (declarators.length === 0 && node.name === 'FieldDeclaration') {
      if (specifier.name === 'TypeIdentifier') {
        throw errorAt(
          line,
          `"${this.syntax.tokenOf(specifier).text}" is not a member.`,
          'Give it a name, or paste its #define.',
        );
      }
      const isAnonymous = specifier.name !== 'EnumSpecifier' && !specifier.getChild('TypeIdentifier');
      return isAnonymous ? [this.member({ name: '', type: base }, shared, line)] : [];
    }
    return declarators.flatMap((declarator) => {
      const value =
        declarator.name === 'InitDeclarator'
          ? declarator.lastChild
          : isStatic
            ? declarator.nextSibling
            : null;
      if (value) this.noteConstant(declarator, value);
      if (value !== null || isStatic) return [];
      const [first, end] = this.syntax.rangeOf(declarator);
      const attributes = [...shared, ...this.attributes.take(first, end)];
      const declared = this.declared(declarator, this.attributes.asVector(base, attributes), 0);
      if (node.name !== 'TypeDefinition') return [this.member(declared, attributes, this.lineOf(declarator))];
      this.define(declared.name, declared.type, attributes);
      return [];
    });
  }

  /** Records a variable's integer value, which may be used as an array length. Other values are ignored. */
  private noteConstant(declarator: SyntaxNode, value: SyntaxNode): void {
    const [expression] =
      value.name === 'InitializerList' && declarator.firstChild?.name !== 'ArrayDeclarator'
        ? partsOf(value)
        : [value];
    try {
      if (expression)
        this.scope.constants.set(
          this.syntax.tokenOf(declarator).text,
          evaluate(this.syntax, expression, this.constants),
        );
    } catch {
      return;
    }
  }

  private define(name: string, type: CType, attributes: readonly Attribute[]): void {
    if ('pending' in type) {
      this.scope.types.set(name, type);
      return;
    }
    const { layout } = type;
    const hasTag = layout.kind === 'struct' && this.scope.types.has(`struct ${layout.name}`);
    const alignment = this.attributes.packingOf(attributes).aligned || type.alignment;
    this.scope.types.set(name, {
      layout: hasTag || name === UNNAMED ? layout : { ...layout, name },
      alignment,
    });
  }

  private member({ name, type: given }: Declared, attributes: readonly Attribute[], line: number): Member {
    const type = this.scope.complete(given, line);
    const bits = attributes.find((attribute) => attribute.name === 'bits');
    const bitWidth = bits ? this.attributes.argumentOf(bits) : null;
    const isInteger = type.layout.kind === 'scalar' && !/float|x87|pointer/.test(type.layout.encoding);
    if (
      bitWidth !== null &&
      (!isInteger || bitWidth < (name === UNNAMED ? 0 : 1) || bitWidth > Math.min(64, 8 * type.layout.extent))
    ) {
      throw errorAt(
        line,
        `${name === UNNAMED ? 'this' : name} cannot be a bit field of ${bitWidth} bits.`,
        'Give it an integer type that is at least as wide.',
      );
    }
    return { name: name === UNNAMED ? '' : name, type, bitWidth, ...this.attributes.packingOf(attributes) };
  }

  private specified(node: SyntaxNode): CType {
    const name = this.syntax.tokenOf(node).text;
    if (node.name === 'TemplateType') return this.template(name, node);
    if (!node.name.endsWith('Specifier')) return this.scope.named(name);
    const body = node.getChild('FieldDeclarationList') ?? node.getChild('EnumeratorList');
    const tagNode = partsOf(node).find(
      (part) =>
        part.name === 'TypeIdentifier' && this.syntax.tokens[this.syntax.rangeOf(part)[0] - 1]?.text !== ':',
    );
    const tag = tagNode ? this.syntax.tokenOf(tagNode).text : '';
    if (!body) return this.scope.types.get(`struct ${tag}`) ?? { pending: `struct ${tag}` };
    const [open, after] = this.syntax.rangeOf(body);
    const attributes = [
      ...this.attributes.take(this.syntax.rangeOf(node)[0] + 1, open),
      ...this.attributes.take(after, after, 'alignas'),
    ];
    // On a type, unlike a member, a later `aligned` replaces an earlier one.
    const last = attributes.findLast((attribute) => attribute.name === 'aligned');
    const packing = this.attributes.packingOf(
      attributes.filter((attribute) => attribute.name !== 'aligned' || attribute === last),
    );
    const type =
      node.name === 'EnumSpecifier'
        ? this.enumeration(node, body, tag, packing)
        : this.record(node, body, tag, packing);
    if (tag) this.scope.types.set(`struct ${tag}`, type);
    return type;
  }

  private record(node: SyntaxNode, body: SyntaxNode, name: string, packing: Packing): AlignedType {
    const line = this.lineOf(node);
    if (node.getChild('BaseClassClause')) {
      throw errorAt(
        line,
        `${name} has a base class, which is not supported here.`,
        "Choose the type from the program, or copy the base's members in.",
      );
    }
    const members = this.read(body);
    const maxAlignment = this.syntax.tokens[this.syntax.rangeOf(body)[1] - 1]?.pack ?? 0;
    const type = layOutRecord({
      name,
      isUnion: node.name === 'UnionSpecifier',
      maxAlignment,
      members,
      architecture: this.scope.architecture,
      ...packing,
    });
    if (type.layout.extent === 0)
      throw errorAt(line, `${name || 'this struct'} has no data.`, 'Paste it with its members.');
    withinLimits(type.layout, line);
    return type;
  }

  private enumeration(node: SyntaxNode, body: SyntaxNode, name: string, { packed }: Packing): AlignedType {
    let [next, least, greatest] = [0n, 0n, 0n];
    const enumerators: Enumerator[] = [];
    for (const enumerator of partsOf(body)) {
      const [, expression] = partsOf(enumerator);
      const value = expression ? evaluate(this.syntax, expression, this.constants) : next;
      const { text } = this.syntax.tokenOf(enumerator);
      this.scope.constants.set(text, value);
      enumerators.push({ name: text, value: `${value}` });
      [next, least, greatest] = [
        value + 1n,
        value < least ? value : least,
        value > greatest ? value : greatest,
      ];
    }
    const [colon, base] = this.syntax.tokens.slice(0, this.syntax.rangeOf(body)[0]).slice(-2);
    if (colon?.text === ':' && base) {
      const integer = this.scope.complete(this.scope.named(base.text), this.lineOf(node));
      const layout = { ...integer.layout, name: name || integer.layout.name };
      return { ...integer, layout: withEnumerators(layout, enumerators) };
    }
    const fits = (bits: number): boolean =>
      [least, greatest].every(
        (value) => value === (least < 0n ? BigInt.asIntN(bits, value) : BigInt.asUintN(bits, value)),
      );
    const size = (packed ? [1, 2, 4] : [4]).find((bytes) => fits(8 * bytes)) ?? 8;
    const layout = scalarOf(least < 0n ? 'signed' : 'unsigned', size, name || 'enum');
    return { layout: withEnumerators(layout, enumerators), alignment: size };
  }

  private template(name: string, node: SyntaxNode): CType {
    const [first, second] = partsOf(node.lastChild ?? node);
    if (first && second && name === 'array') return this.array(this.described(first), second);
    const part = first && name === 'complex' ? this.described(first) : null;
    if (part?.layout.kind === 'scalar') return { ...part, layout: complexOf(part.layout) };
    throw errorAt(
      this.lineOf(node),
      `the template ${name} is not supported here.`,
      'Only std::array and std::complex are: choose the type from the program.',
    );
  }

  private described(node: SyntaxNode): AlignedType {
    return this.scope.complete(this.describedType(node), this.lineOf(node));
  }

  private describedType(node: SyntaxNode): CType {
    const [specifier = node, declarator] = node.name === 'TypeDescriptor' ? partsOf(node) : [];
    return this.declared(declarator, this.specified(specifier), 0).type;
  }

  /** C's declarators read from the outside in. */
  private declared(node: SyntaxNode | undefined, type: CType, depth: number): Declared {
    if (!node?.name.endsWith('Declarator')) return { name: node ? this.syntax.tokenOf(node).text : '', type };
    checkNesting(depth, this.lineOf(node));
    const parts = partsOf(node);
    if (node.name.endsWith('ArrayDeclarator')) {
      const inner = node.firstChild?.name === '[' ? undefined : parts.shift();
      return this.declared(
        inner,
        this.array(this.scope.complete(type, this.lineOf(node)), parts[0]),
        depth + 1,
      );
    }
    const derived = node.name.includes('Function')
      ? { pending: 'of a function' }
      : node.name.includes('Parenthesized')
        ? type
        : POINTER;
    return this.declared(
      parts.find((part) => DECLARATOR.test(part.name)),
      derived,
      depth + 1,
    );
  }

  /** Without a length it is a flexible member, which takes no room. */
  private array({ layout, alignment }: AlignedType, length: SyntaxNode | undefined): AlignedType {
    if (!length) return { layout: arrayOf(layout, 0), alignment };
    const count = Number(evaluate(this.syntax, length, this.constants));
    if (count < 0)
      throw errorAt(this.lineOf(length), `an array cannot have ${count} elements.`, 'Check its length.');
    return { layout: withinLimits(arrayOf(layout, count), this.lineOf(length)), alignment };
  }

  private lineOf(node: SyntaxNode): number {
    return this.syntax.tokenOf(node).line;
  }
}
