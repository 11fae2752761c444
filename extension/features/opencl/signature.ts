import type { Layout } from '../../core/layout';
import { UserError } from '../../core/user-error';
import { builtinType } from '../../layout/declarations/builtin-types';
import { parseDeclarations } from '../../layout/declarations/parse-declarations';
import { preprocess } from '../../layout/declarations/preprocess';
import { isName, skipGroup, splitAtCommas, type Token } from '../../layout/declarations/tokens';

/** One parameter of a kernel. */
export interface Parameter {
  readonly name: string;
  /** Without qualifiers: `float4*`, `struct body*`, `image2d_t`. */
  readonly type: string;
  readonly isPointer: boolean;
  readonly isLocal: boolean;
  /** Of the value, or of what it points to; null if the source does not define it. */
  layout(): Layout | null;
}

const QUALIFIER =
  /^(__)?(global|local|constant|private|const|volatile|restrict|read_only|write_only|read_write)(__)?$/;
const PROBE = 'rankscope_parameter';

/** The kernels of an OpenCL C text, as far as it can be read without its included files. */
export class KernelSource {
  private readonly text: string;
  private readonly kernels = new Map<string, Token[][]>();
  private readonly layouts = new Map<string, Layout | null>();

  /** `options` are the build options; only `-D` is used. */
  constructor(source: string, options = '') {
    const defines = [...options.matchAll(/(?:^|\s)-D\s*(\w+)(?:=(?:"([^"]*)"|(\S*)))?/g)].map(
      ([, name = '', quoted, plain]) => `#define ${name} ${quoted ?? plain ?? '1'}\n`,
    );
    this.text = defines.join('') + source;
    unlessUnreadable(() => this.findKernels(preprocess(this.text, 'opencl')));
  }

  parametersOf(kernel: string): Parameter[] | null {
    return (
      this.kernels.get(kernel)?.map((tokens) => {
        const words = tokens.map(({ text }) => text);
        const array = words.indexOf('[');
        const plain = words.slice(0, array < 0 ? undefined : array).filter((word) => !QUALIFIER.test(word));
        const type = plain.slice(0, -1).join(' ').replaceAll(' *', '*') + (array < 0 ? '' : '*');
        return this.parameter(
          plain.at(-1) ?? '',
          type,
          words.some((word) => /^(__)?local$/.test(word)),
        );
      }) ?? null
    );
  }

  parameter(name: string, type: string, isLocal = false): Parameter {
    return {
      name,
      type,
      isPointer: type.endsWith('*'),
      isLocal,
      layout: () => this.layoutOf(type.replace(/\s*\*$/, '')),
    };
  }

  private layoutOf(type: string): Layout | null {
    if (!this.layouts.has(type)) {
      this.layouts.set(
        type,
        builtinType(type, 'opencl')?.layout ?? unlessUnreadable(() => this.declared(type)),
      );
    }
    return this.layouts.get(type) ?? null;
  }

  private declared(type: string): Layout | null {
    const types = parseDeclarations(`${this.text}\n;struct ${PROBE} { ${type} value; };`, 'opencl');
    const probe = types.find(({ name }) => name.endsWith(PROBE));
    return probe?.kind === 'struct' ? (probe.fields[0]?.layout ?? null) : null;
  }

  private findKernels(tokens: readonly Token[]): void {
    const code = withoutAttributes(tokens);
    let isKernel = false;
    for (let index = 0; index < code.length; index = skipGroup(code, index)) {
      const [name, token] = [code[index - 1], code[index]];
      if (/^(__)?kernel$/.test(token?.text ?? '')) isKernel = true;
      if (!isKernel || token?.text !== '(' || !name || !isName(name)) continue;
      const parameters = splitAtCommas(code.slice(index + 1, skipGroup(code, index) - 1));
      this.kernels.set(
        name.text,
        parameters.filter(({ length }) => length > 1),
      );
      isKernel = false;
    }
  }
}

function withoutAttributes(tokens: readonly Token[]): Token[] {
  let end = 0;
  return tokens.filter(({ text }, index) => {
    if (text === '__attribute__') end = skipGroup(tokens, index + 1);
    return index >= end;
  });
}

function unlessUnreadable<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (error instanceof UserError) return null;
    throw error;
  }
}
