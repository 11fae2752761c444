import type { SyntaxNode } from '@lezer/common';
import { checkNesting, errorAt } from './limits';
import { partsOf, Syntax } from './syntax';
import type { Token } from './tokens';

export interface ConstantScope {
  valueOf(name: Token): bigint;
  /** `sizeof` or `alignof` of a `TypeDescriptor`, or of a type name that was parsed as an `Identifier`. */
  measure(syntax: Syntax, type: SyntaxNode, what: 'size' | 'alignment'): bigint;
}

const truth = (value: boolean): bigint => (value ? 1n : 0n);
const UNARY = new Map<string, (a: bigint) => bigint>([
  ['+', (a) => a],
  ['-', (a) => -a],
  ['~', (a) => ~a],
  ['!', (a) => truth(a === 0n)],
]);
const BINARY = new Map<string, (a: bigint, b: bigint) => bigint | null>([
  ['+', (a, b) => a + b],
  ['-', (a, b) => a - b],
  ['*', (a, b) => a * b],
  ['/', (a, b) => (b === 0n ? null : a / b)],
  ['%', (a, b) => (b === 0n ? null : a % b)],
  ['<<', (a, b) => (b >= 0n && b < 64n ? a << b : null)],
  ['>>', (a, b) => (b >= 0n && b < 64n ? a >> b : null)],
  ['&', (a, b) => a & b],
  ['|', (a, b) => a | b],
  ['^', (a, b) => a ^ b],
  ['&&', (a, b) => truth(a !== 0n && b !== 0n)],
  ['||', (a, b) => truth(a !== 0n || b !== 0n)],
  ['==', (a, b) => truth(a === b)],
  ['!=', (a, b) => truth(a !== b)],
  ['<', (a, b) => truth(a < b)],
  ['>', (a, b) => truth(a > b)],
  ['<=', (a, b) => truth(a <= b)],
  ['>=', (a, b) => truth(a >= b)],
]);

/** Parses and evaluates an integer constant expression. */
export function evaluateTokens(tokens: readonly Token[], line: number, scope: ConstantScope): bigint {
  const around = (...texts: string[]): Token[] => texts.map((text) => ({ text, line }));
  const syntax = new Syntax([...around('value', '=', '('), ...tokens, ...around(')', ';')]);
  const expression = syntax.root.firstChild?.firstChild?.lastChild;
  return evaluate(syntax, expression ?? syntax.root, scope);
}

export function evaluate(syntax: Syntax, node: SyntaxNode, scope: ConstantScope, depth = 0): bigint {
  const token = syntax.tokenOf(node);
  // A sum of many terms is a deep tree.
  checkNesting(depth / 4, token.line);
  const value = compute(syntax, node, scope, (part) =>
    part ? evaluate(syntax, part, scope, depth + 1) : 0n,
  );
  if (value !== null && BigInt.asIntN(65, value) === value) return value;
  const text = syntax.tokens
    .slice(...syntax.rangeOf(node))
    .slice(0, 12)
    .map((each) => each.text)
    .join(' ');
  throw errorAt(
    token.line,
    `"${text}" is not a whole number that can be worked out here.`,
    'Write the number itself.',
  );
}

function compute(
  syntax: Syntax,
  node: SyntaxNode,
  scope: ConstantScope,
  of: (part?: SyntaxNode) => bigint,
): bigint | null {
  const [first, second, third] = partsOf(node);
  const token = syntax.tokenOf(node);
  switch (node.name) {
    case 'Number':
      return integerOf(token.text);
    case 'CharLiteral':
      return token.text.length === 3 ? BigInt(token.text.charCodeAt(1)) : null;
    case 'Identifier':
      return scope.valueOf(token);
    case 'TypeDescriptor':
      return first && !second ? scope.valueOf(token) : null;
    case 'ParenthesizedExpression':
      return of(first);
    case 'CastExpression':
      return of(second);
    case 'UnaryExpression':
      return UNARY.get(token.text)?.(of(second)) ?? null;
    case 'BinaryExpression':
      return (second && BINARY.get(syntax.tokenOf(second).text)?.(of(first), of(third))) ?? null;
    case 'ConditionalExpression':
      return of(of(first) === 0n ? third : second);
    case 'SizeofExpression':
      return second ? scope.measure(syntax, second, 'size') : null;
    case 'CallExpression': {
      const [type] = second ? partsOf(second) : [];
      return type && /^_*alignof_*$/i.test(token.text) ? scope.measure(syntax, type, 'alignment') : null;
    }
    default:
      return null;
  }
}

function integerOf(text: string): bigint | null {
  const digits = text.replaceAll("'", '').replace(/[ul]{1,3}$/i, '');
  if (/^0[0-7]+$/.test(digits)) return BigInt(`0o${digits}`);
  return /^(0|[1-9]\d{0,20}|0x[\da-f]+|0b[01]+)$/i.test(digits) ? BigInt(digits) : null;
}
