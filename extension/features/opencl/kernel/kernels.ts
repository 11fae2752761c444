import { scalarOf, type Layout } from '../../../core/layout';
import { UserError } from '../../../core/user-error';
import { isName, tokenizeLines } from '../../../layout/declarations/tokens';
import { KernelSource, type Parameter } from '../signature';

export interface KernelPlace {
  readonly name: string;
  readonly line: number;
}

/** A parameter, as the form and the launch need it. */
export interface KernelParameter {
  readonly name: string;
  readonly type: string;
  readonly kind: 'value' | 'buffer' | 'local';
  /** Of the value or of one element. Null for an image, a sampler or a type that cannot be read. */
  readonly layout: Layout | null;
}

/** The kernels that a source defines, in every branch of an `#if`. It tolerates incomplete code. */
export function findKernels(source: string): KernelPlace[] {
  const places: KernelPlace[] = [];
  let [line, name] = [0, ''];
  const code = tokenizeLines(`${source}\n/**/`)
    .filter(([first]) => first?.text !== '#')
    .flat();
  code.forEach((token, index) => {
    const { text } = token;
    if (text === 'kernel' || text === '__kernel') [line, name] = [token.line, ''];
    else if (text === '{' && line > 0 && name) places.push({ name, line });
    else if (!name && isName(token) && code[index + 1]?.text === '(') {
      const isAttribute = text === '__attribute__' || /^[(,]$/.test(code[index - 1]?.text ?? '');
      if (!isAttribute) name = text;
    }
    if (text === '{' || text === ';') line = 0;
  });
  return places;
}

export function readParameters(source: string, kernel: string, options = ''): KernelParameter[] {
  const parameters = new KernelSource(source, options).parametersOf(kernel);
  if (parameters) return parameters.map(describe);
  throw new UserError(
    `The parameters of ${kernel} cannot be read.`,
    'Check that the file still defines it, with these build options, and that it builds.',
  );
}

function describe(parameter: Parameter): KernelParameter {
  const { name, type, isPointer, isLocal } = parameter;
  const layout = type === 'void*' ? scalarOf('unsigned', 1, 'uchar') : parameter.layout();
  return { name, type, kind: isLocal ? 'local' : isPointer ? 'buffer' : 'value', layout };
}
