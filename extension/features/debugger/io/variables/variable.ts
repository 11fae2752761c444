import { messageOf, UserError } from '../../../../core/user-error';
import { refuseAssignments } from '../assignments';
import type { Frame } from '../frame';
import { type MiTuple, text, tuples } from '../mi/values';
import { type Elements, elementsOf } from './elements';

const OPTIMISED_OUT = /<optimized out>|has been optimized out/;
/** What gdb gives in place of the value of an array or a struct. */
const PLACEHOLDER = /^(\{\.\.\.\}|\[\d+\])$/;
const PLAIN_NAME = /^[\w$]+(?:(?:\.|->|%|::)\w+|\[\d+\]|\([-\d,]+\))*$/;

/** How many children are listed at once. */
export const MAX_CHILDREN = 1000;

/** Something that the client can expand: a scope, or a variable with children. */
export interface Container {
  readonly frame: Frame;
  /** Only array elements are paged; other containers ignore `start`. */
  children(start: number, count: number): Promise<Variable[]>;
  child(name: string): Promise<Variable | undefined>;
}

/** A value in a stopped rank, held by one of gdb's variable objects. */
export class Variable implements Container {
  readonly type: string;
  elements: Elements | undefined;
  private readonly object: string;
  private value: string;
  private wasListed = false;
  private readonly listed = new Map<string, Variable>();

  /** The expression must not assign, and may call no function. */
  static async of(frame: Frame, expression: string, name = expression): Promise<Variable> {
    // If creating a variable object fails, `evaluate` says why.
    const spelled = await frame.spell(expression);
    const fields = await frame.command('-var-create', '-', '*', spelled).catch(() => ({}));
    const object = text(fields, 'name');
    if (object) frame.rank.variableObjects.push(object);
    const value = text(fields, 'value') || (await frame.evaluate(expression));
    return new Variable(frame, name, object ? expression : undefined, { ...fields, value }).withContents();
  }

  /** What is typed in the debug console, which may assign and call. A variable object would repeat that. */
  static async typed(frame: Frame, expression: string): Promise<Variable> {
    const plain = await refuseAssignments(frame, expression)
      .then(() => Variable.of(frame, expression))
      .catch(() => undefined);
    if (plain) return plain;
    return new Variable(frame, expression, undefined, { value: await frame.evaluateWithCalls(expression) });
  }

  /** Like `of`, but a variable that cannot be read shows the error, so that the others are still listed. */
  static orError(frame: Frame, expression: string, name: string): Promise<Variable> {
    return Variable.of(frame, expression, name).catch((error: unknown) => {
      return new Variable(frame, name, undefined, { value: `<${messageOf(error)}>` });
    });
  }

  private constructor(
    readonly frame: Frame,
    readonly name: string,
    /** An expression for the variable that is safe to evaluate again. A pretty printer's children have none. */
    readonly path: string | undefined,
    private readonly fields: MiTuple,
    private readonly members?: Container,
  ) {
    this.object = text(fields, 'name');
    this.type = text(fields, 'type');
    this.value = text(fields, 'value');
  }

  get hasChildren(): boolean {
    if (this.members) return true;
    if (this.isAssumedSize) return false;
    if (this.elements) return this.elements.length > 0;
    if (this.isPrettyPrinted) return text(this.fields, 'displayhint') !== 'string';
    return Number(text(this.fields, 'numchild')) > 0 && !/^0x0\b/.test(this.value);
  }

  get shown(): string {
    if (PLACEHOLDER.test(this.value) && this.elements) return `[${this.elements.length}]`;
    if (this.isAssumedSize) return `<assumed size: watch a section, such as ${this.name}(1:n)>`;
    const isLost = OPTIMISED_OUT.test(this.value) && this.value.startsWith('<');
    return isLost ? '<optimized out: build with -O0 to see it>' : this.value || '<cannot be read>';
  }

  /** For a pointer, the address that it holds; otherwise the variable's own address. */
  async address(): Promise<string | undefined> {
    const pointer = /^0x[\da-f]+/.exec(this.value)?.[0];
    if (pointer ?? (this.path === undefined || this.path.startsWith('$'))) return pointer;
    const start = this.isPrettyPrinted && this.elements ? this.elements.subscript(0) : '';
    const address = await this.frame.evaluate(`&${this.operand}${start}`).catch(() => '');
    return /0x[\da-f]+/.exec(address)?.[0];
  }

  async assign(expression: string): Promise<void> {
    if (!this.object) throw new UserError(`${this.name} cannot be changed.`, `It is ${this.value}.`);
    const spelled = await this.frame.spell(expression);
    this.value = text(
      (await this.frame.commandWithCalls('-var-assign', this.object, spelled)).fields,
      'value',
    );
  }

  async children(start: number, count: number): Promise<Variable[]> {
    if (this.members) return this.members.children(start, count);
    const children = await (this.elements ? this.page(this.elements, start, count) : this.listMembers());
    for (const child of children) this.listed.set(child.name, child);
    return children;
  }

  async child(name: string): Promise<Variable | undefined> {
    if (this.members) return this.members.child(name);
    if (!this.listed.has(name)) await this.children(0, MAX_CHILDREN);
    return this.listed.get(name);
  }

  /** A Fortran array whose last bound nobody knows. */
  private get isAssumedSize(): boolean {
    return this.frame.isFortran && this.type.endsWith('*)');
  }

  /** Whether a pretty printer formats the value. */
  private get isPrettyPrinted(): boolean {
    return text(this.fields, 'dynamic') === '1';
  }

  private get operand(): string {
    return PLAIN_NAME.test(this.path ?? '') ? (this.path ?? '') : `(${this.path ?? ''})`;
  }

  /** An array or a struct shows its contents, unless it is too large for gdb to print. */
  private async withContents(): Promise<this> {
    const { frame, path, type, value } = this;
    if (path === undefined) return this;
    if (PLACEHOLDER.test(value)) this.value = await frame.evaluate(path).catch(() => value);
    this.elements = elementsOf(type, this.isPrettyPrinted ? this.value : value, frame.isFortran);
    return this;
  }

  private page(elements: Elements, start: number, count: number): Promise<Variable[]> {
    const length = Math.max(0, Math.min(count, elements.length - start));
    const subscripts = Array.from({ length }, (_, index) => elements.subscript(start + index));
    return Promise.all(subscripts.map((name) => Variable.orError(this.frame, this.operand + name, name)));
  }

  /** Members are read again each time, since any assignment may have changed them. */
  private async listMembers(): Promise<Variable[]> {
    if (this.wasListed) await this.frame.command('-var-update', this.object);
    this.wasListed = true;
    return this.membersOf(this.object);
  }

  private async membersOf(object: string): Promise<Variable[]> {
    const isMap = text(this.fields, 'displayhint') === 'map';
    const limit = `${MAX_CHILDREN * (isMap ? 2 : 1)}`;
    const reply = await this.frame.command('-var-list-children', '--all-values', object, '0', limit);
    const children = tuples(reply, 'children');
    const members = await Promise.all(
      children.map(async (fields, index) => {
        if (isMap && index % 2 === 0) return [];
        // `public`, `private` and `protected` come as members without a type.
        if (!this.isPrettyPrinted && !text(fields, 'type')) return this.membersOf(text(fields, 'name'));
        const key = isMap ? text(children[index - 1] ?? {}, 'value') : '';
        const name = !isMap ? text(fields, 'exp') : `[${PLACEHOLDER.test(key) ? `key ${index >> 1}` : key}]`;
        return [await new Variable(this.frame, name, await this.pathOf(fields), fields).withContents()];
      }),
    );
    const isCut = text(reply, 'has_more') === '1';
    return [...members.flat(), ...(isCut ? [Variable.note(this.frame, 'Only the first are listed.')] : [])];
  }

  private async pathOf(member: MiTuple): Promise<string | undefined> {
    if (this.path === undefined || this.isPrettyPrinted) return undefined;
    const name = text(member, 'exp');
    if (this.frame.isFortran) return name.startsWith('*') ? `*${this.operand}` : `${this.operand}%${name}`;
    const isField = /^\w+$/.test(name) && name !== text(member, 'type');
    if (isField) return `${this.operand}${this.value.startsWith('0x') ? '->' : '.'}${name}`;
    const reply = await this.frame
      .command('-var-info-path-expression', text(member, 'name'))
      .catch(() => ({}));
    return text(reply, 'path_expr') || undefined;
  }

  /** A row that only holds others. */
  static group(name: string, kind: string, members: Container): Variable {
    return new Variable(members.frame, name, undefined, { value: kind }, members);
  }

  /** A last row that says what is left out. */
  static note(frame: Frame, sentence: string): Variable {
    return new Variable(frame, '…', undefined, { value: sentence });
  }
}
