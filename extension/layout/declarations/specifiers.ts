import { TYPE_WORDS } from './builtin-types';
import { errorAt } from './limits';
import type { SyntaxToken } from './syntax';
import { isName, skipGroup, splitAtCommas, type Token } from './tokens';

/** An attribute that affects layout but that the grammar does not parse. It is attached to the next token. */
export interface Attribute {
  readonly name: 'packed' | 'aligned' | 'alignas' | 'vector_size' | 'ext_vector_type' | 'bits';
  readonly argument: readonly Token[];
  readonly line: number;
}

export interface MarkedToken extends SyntaxToken {
  readonly attributes?: readonly Attribute[];
}

const QUALIFIER =
  /^(const|volatile|_Atomic|(__)?restrict(__)?|__extension__|__(global|local|constant|private|kernel))$/;
/** Qualifiers that C also allows as names. */
const SOFT_QUALIFIER = /^(constexpr|inline|mutable|register|global|local|constant|private|typename)$/;
const LAYOUT_ATTRIBUTES = ['packed', 'aligned', 'vector_size', 'ext_vector_type'] as const;
const REFUSED_ATTRIBUTES = ['mode', 'scalar_storage_order', 'ms_struct', 'endian', 'no_unique_address'];

/** Drops qualifiers and scopes, moves attributes aside, and makes one token of `unsigned long int`. */
export function tidySpecifiers(tokens: readonly Token[]): MarkedToken[] {
  const output: MarkedToken[] = [];
  let attributes: Attribute[] = [];
  for (let index = 0, token = tokens[0]; token; token = tokens[++index]) {
    const next = tokens[index + 1];
    const found = attributesAt(tokens, index);
    if (found) {
      attributes = [...attributes, ...found.attributes].slice(-100);
      index = found.end - 1;
      continue;
    }
    const isScope = token.text === '::' || (isName(token) && next?.text === '::');
    if (isScope || QUALIFIER.test(token.text) || (SOFT_QUALIFIER.test(token.text) && isName(next))) continue;
    const last = output.at(-1);
    const isComplex = token.text === 'complex' && (isName(next) || next?.text === '*');
    const word = isComplex ? '_Complex' : token.text;
    const earlier = last?.text.split(' ') ?? [];
    if (last && earlier.length < 5 && [word, ...earlier].every((each) => TYPE_WORDS.includes(each))) {
      const text = [...earlier, word].sort((a, b) => TYPE_WORDS.indexOf(a) - TYPE_WORDS.indexOf(b)).join(' ');
      output[output.length - 1] = { ...last, text };
    } else {
      output.push({
        ...token,
        text: isComplex && TYPE_WORDS.includes(next?.text ?? '') ? word : token.text,
        attributes,
      });
      attributes = [];
    }
  }
  // The closing semicolon is often left out, and an attribute may come just before it.
  return [...output, { text: ';', line: tokens.at(-1)?.line ?? 1, attributes }];
}

function attributesAt(
  tokens: readonly Token[],
  index: number,
): { attributes: Attribute[]; end: number } | null {
  const { text = '', line = 1 } = tokens[index] ?? {};
  const next = tokens[index + 1]?.text;
  if (text === '__packed') return { attributes: [{ name: 'packed', argument: [], line }], end: index + 1 };
  if (text === '[' && next === '[') {
    const end = skipGroup(tokens, index);
    return { attributes: attributeList(tokens.slice(index + 2, end - 2)), end };
  }
  if (next !== '(' || !/^(__attribute(__)?|__declspec|alignas|_Alignas|__align__)$/.test(text)) return null;
  const end = skipGroup(tokens, index + 1);
  const inside = tokens.slice(index + 2, end - 1);
  if (/align/i.test(text))
    return {
      attributes: [{ name: text === '__align__' ? 'aligned' : 'alignas', argument: inside, line }],
      end,
    };
  return { attributes: attributeList(text === '__declspec' ? inside : inside.slice(1, -1)), end };
}

function attributeList(tokens: readonly Token[]): Attribute[] {
  return splitAtCommas(tokens).flatMap((entry) => {
    const [head, ...rest] = entry[1]?.text === '::' ? entry.slice(2) : entry;
    if (!head) return [];
    const word = head.text.replace(/^__|__$/g, '').replace(/^align$/, 'aligned');
    if (REFUSED_ATTRIBUTES.includes(word)) {
      throw errorAt(
        head.line,
        `the attribute ${word} is not supported.`,
        'Write the type without it, or choose a type from the program.',
      );
    }
    const name = LAYOUT_ATTRIBUTES.find((each) => each === word);
    return name ? [{ name, argument: rest.slice(1, -1), line: head.line }] : [];
  });
}
