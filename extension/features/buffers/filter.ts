import jsep from 'jsep';
import type { Layout, ScalarLayout } from '../../core/layout';
import { messageOf, UserError } from '../../core/user-error';
import { listSome } from '../../core/wording';
import { enumsIn, enumValue } from '../../layout/enums';
import type { Leaf } from '../../layout/leaves';
import { findField, requireField } from './columns';

const MAX_FILTER_LENGTH = 1000;
const COMPARISONS = ['<', '<=', '>', '>=', '==', '!='];
const BITWISE = ['&', '|'];
const OPERATORS = [...COMPARISONS, ...BITWISE, '+', '-', '*', '/', '%', '&&', '||'];
const FUNCTIONS = ['abs', 'sqrt', 'isnan', 'isinf', 'isfinite'];
const SYNONYMS = new Map(
  Object.entries({ and: '&&', or: '||', '===': '==', '!==': '!=', '=': '==', fabs: 'abs' }),
);
const EXAMPLE = 'Write a condition such as: mass < 0 && !isnan(x)';

jsep.addBinaryOp('or', 1);
jsep.addBinaryOp('and', 2);
jsep.addBinaryOp('=', 6);

/** One instruction of a postfix program. Other operations are the operators, the functions and `row`. */
export type FilterStep =
  | { readonly operation: 'field'; readonly field: Leaf }
  /** The value is `high + low`, which can represent any 64-bit integer. */
  | { readonly operation: 'constant'; readonly high: number; readonly low: number }
  | { readonly operation: string };

/** Compiles a condition on a row, written in C notation. Blank text gives an empty program. */
export function parseFilter(text: string, row: Layout): FilterStep[] {
  if (text.trim() === '') return [];
  if (text.length > MAX_FILTER_LENGTH) {
    throw new UserError(`The filter is longer than ${MAX_FILTER_LENGTH} characters.`, 'Shorten it.');
  }
  let tree: jsep.Expression;
  try {
    tree = jsep(withPlainNumbers(text).replace(/\b\w+::/g, ''));
  } catch (error) {
    throw new UserError(`The filter cannot be read: ${messageOf(error)}.`, EXAMPLE);
  }
  return compile(tree, row);
}

/** The parser knows neither C's hexadecimal and suffixes nor Fortran's `1d-3`. */
function withPlainNumbers(text: string): string {
  return text
    .replace(/\b0x([\da-f]+)[ul]*\b/gi, (_, digits: string) => BigInt(`0x${digits}`).toString())
    .replace(/(?<![\w.])([\d.]+)d([-+]?\d+)/gi, '$1e$2')
    .replace(/(?<![\w.])([\d.]*\d\.?(?:e[-+]?\d+)?)[ful]+\b/gi, '$1');
}

/** `beside` is the field that the expression is compared or combined with. Its enum's names come first. */
function compile(expression: jsep.Expression, row: Layout, beside?: ScalarLayout): FilterStep[] {
  const node = expression as jsep.CoreExpression;
  const refuse = (cause: string): UserError => new UserError(cause, EXAMPLE);
  switch (node.type) {
    case 'Literal':
      return [constantOf(node)];
    case 'Identifier':
    case 'MemberExpression': {
      const path = pathOf(node);
      if (path === 'row' && !findField(row, path)) return [{ operation: 'row' }];
      const named = findField(row, path) ? undefined : enumConstant(path, row, beside);
      return [named ?? { operation: 'field', field: requireField(row, path) }];
    }
    case 'UnaryExpression': {
      const operand = compile(node.argument, row, beside);
      if (node.operator === '+') return operand;
      if (node.operator === '~') throw refuse('A filter has no operator ~.');
      return [...operand, { operation: node.operator === '-' ? 'negate' : '!' }];
    }
    case 'BinaryExpression': {
      const operation = SYNONYMS.get(node.operator) ?? node.operator;
      if (!OPERATORS.includes(operation)) throw refuse(`A filter has no operator ${operation}.`);
      const field = fieldIn(node.left, row) ?? fieldIn(node.right, row) ?? beside;
      const [left, right] = [compile(node.left, row, field), compile(node.right, row, field)];
      if (BITWISE.includes(operation) && [left, right].some(isComparison)) {
        throw new UserError(
          `As in C, a comparison binds before ${operation}.`,
          `Use brackets, as in (flags ${operation} 4) != 0, or join conditions with ${operation}${operation}.`,
        );
      }
      if (!COMPARISONS.includes(operation)) return [...left, ...right, { operation }];
      if (isComparison(left)) {
        throw new UserError('Comparisons cannot be chained.', 'Join them with &&, as in: 0 < x && x < 1');
      }
      return [...narrowedFor(right, left), ...narrowedFor(left, right), { operation }];
    }
    case 'CallExpression': {
      const name = pathOf(node.callee).toLowerCase();
      const operation = SYNONYMS.get(name) ?? name;
      const [argument, ...extra] = node.arguments;
      if (!FUNCTIONS.includes(operation) || !argument || extra.length > 0) {
        throw new UserError(
          `A filter cannot call ${name} like this.`,
          `${FUNCTIONS.join(', ')} each take one value.`,
        );
      }
      return [...compile(argument, row), { operation }];
    }
    default:
      throw refuse('The filter is not one condition.');
  }
}

function isComparison(steps: readonly FilterStep[]): boolean {
  return COMPARISONS.includes(steps.at(-1)?.operation ?? '');
}

/** The field that an expression is, or that it masks. */
function fieldIn(expression: jsep.Expression, row: Layout): ScalarLayout | undefined {
  const node = expression as jsep.CoreExpression;
  if (node.type === 'Identifier' || node.type === 'MemberExpression')
    return findField(row, pathOf(node))?.scalar;
  const masks = node.type === 'BinaryExpression' && BITWISE.includes(node.operator);
  return masks ? (fieldIn(node.left, row) ?? fieldIn(node.right, row)) : undefined;
}

function enumConstant(name: string, row: Layout, beside?: ScalarLayout): FilterStep | undefined {
  const enums = beside?.enumerators ? [beside] : [...enumsIn(row)].map(([, scalar]) => scalar);
  const [value] = enums.flatMap((scalar) => enumValue(scalar, name) ?? []);
  if (value !== undefined)
    return { operation: 'constant', high: Number(value), low: Number(value - BigInt(Number(value))) };
  if (!beside?.enumerators) return undefined;
  const names = beside.enumerators.map((enumerator) => enumerator.name);
  throw new UserError(
    `"${name}" is neither a field nor a value of this enum.`,
    `It has ${listSome(names, 12)}.`,
  );
}

function constantOf({ value, raw }: jsep.Literal): FilterStep {
  const isCharacter = typeof value === 'string' && value.length === 1;
  if (!isCharacter && typeof value !== 'number' && typeof value !== 'boolean') {
    throw new UserError(`A filter compares numbers, and ${raw} is not one.`, EXAMPLE);
  }
  const high = isCharacter ? value.charCodeAt(0) : Number(value);
  const low = /^\d+$/.test(raw) && Number.isFinite(high) ? Number(BigInt(raw) - BigInt(high)) : 0;
  return { operation: 'constant', high, low };
}

/** `x == 0.1` should find the float that the table shows as 0.1, which is not the double 0.1. */
function narrowedFor([other, ...more]: readonly FilterStep[], steps: FilterStep[]): FilterStep[] {
  const scalar = other && 'field' in other && more.length === 0 ? other.field.scalar : undefined;
  const isConstant = steps.every(({ operation }) => operation === 'constant' || operation === 'negate');
  if (scalar?.encoding !== 'float' || scalar.size !== 4 || !isConstant) return steps;
  return steps.map((step) => ('high' in step ? { ...step, high: Math.fround(step.high), low: 0 } : step));
}

function pathOf(expression: jsep.Expression): string {
  const node = expression as jsep.CoreExpression;
  if (node.type === 'Identifier') return node.name;
  if (node.type === 'Literal') return node.raw;
  if (node.type !== 'MemberExpression') throw new UserError('An index must be a plain number.', EXAMPLE);
  return pathOf(node.object) + (node.computed ? `[${pathOf(node.property)}]` : `.${pathOf(node.property)}`);
}
