import type { SyntaxNode } from '@lezer/common';
import type * as Cpp from '@lezer/cpp';
import type { UserError } from '../../core/user-error';
import { errorAt } from './limits';
import { isName, type Token } from './tokens';

declare function require(name: '@lezer/cpp'): typeof Cpp;

/**
 * `isKeyword` marks a token that the grammar must see as a keyword. Most C++ keywords are valid names in C,
 * so none is assumed to be one.
 */
export interface SyntaxToken extends Token {
  readonly isKeyword?: boolean;
}

/** Tokens and the tree that the C++ grammar gives them. */
export class Syntax<T extends SyntaxToken = SyntaxToken> {
  readonly root: SyntaxNode;
  private readonly indexAt = new Map<number, number>();

  /** Throws for the first syntax error. */
  constructor(readonly tokens: readonly T[]) {
    let text = '';
    for (const [index, token] of tokens.entries()) {
      this.indexAt.set(text.length, index);
      // Every name is replaced by `n`, since the grammar would not let `typedef` define `uint8_t`.
      text += isName(token) && !token.isKeyword && token.text !== 'sizeof' ? 'n' : token.text;
      this.indexAt.set(text.length, index + 1);
      text += ' ';
    }
    // Loaded here, since its tables are slow to build and most commands read no declarations.
    const tree = require('@lezer/cpp').parser.parse(text);
    this.root = tree.topNode;
    tree.iterate({
      enter: ({ type, from }) => {
        if (type.isError) throw this.syntaxError(this.indexAt.get(from) ?? tokens.length);
      },
    });
  }

  /** The index of a node's first token, and the one after its last. */
  rangeOf(node: SyntaxNode): [number, number] {
    const first = this.indexAt.get(node.from) ?? 0;
    return [first, this.indexAt.get(node.to) ?? first + 1];
  }

  tokenOf(node: SyntaxNode): Token {
    return this.tokens[this.rangeOf(node)[0]] ?? { text: '', line: 1 };
  }

  private syntaxError(index: number): UserError {
    const [before, at] = [this.tokens[index - 1], this.tokens[index]];
    const where =
      before && at ? `between "${before.text}" and "${at.text}"` : `at "${(at ?? before)?.text ?? ''}"`;
    return errorAt(
      (before ?? at)?.line ?? 1,
      `the text cannot be read ${where}.`,
      'Look for a missing ";", or a macro whose #define was not pasted.',
    );
  }
}

/** A node's children, without brackets and commas. */
export function partsOf(node: SyntaxNode): SyntaxNode[] {
  const parts: SyntaxNode[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling)
    if (/^\w/.test(child.name)) parts.push(child);
  return parts;
}
