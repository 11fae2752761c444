import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { parseDtype } from '../../../extension/layout/declarations/parse-dtype';
import { parseType } from '../../../extension/layout/declarations/parse-type';
import { leavesOf } from '../../../extension/layout/leaves';

/** For each dtype expression: how NumPy prints it, its size and its scalars. */
const DESCRIBE = `
import json, sys, numpy as np
def leaves(t, path, at):
    if t.names is not None:
        return [leaf for n in t.names for leaf in leaves(t.fields[n][0], (path + '.' if path else '') + n, at + t.fields[n][1])]
    if t.subdtype:
        base, shape = t.subdtype
        return [leaf for k, index in enumerate(np.ndindex(shape))
                for leaf in leaves(base, path + ''.join('[%d]' % i for i in index), at + k * base.itemsize)]
    big = '>' if t.byteorder == '>' else ''
    if t.kind == 'c':
        half = t.itemsize // 2
        return ['%s%s %d %sf%d' % (path + '.' if path else '', n, at + k * half, big, half) for k, n in enumerate(['real', 'imag'])]
    if t.kind in 'SUV':
        unit = 4 if t.kind == 'U' else 1
        return ['%s[%d] %d %s%s%d' % (path, k, at + k * unit, big, t.kind, unit) for k in range(t.itemsize // unit)]
    return ['%s %d %s%s%d' % (path, at, big, 'i' if t.kind in 'mM' else t.kind, t.itemsize)]
types = [np.dtype(eval(text)) for text in json.load(sys.stdin)]
print(json.dumps([[repr(t), t.itemsize, leaves(t, '', 0)] for t in types]))`;
const KINDS = {
  signed: 'i',
  unsigned: 'u',
  float: 'f',
  x87: 'f',
  bool: 'b',
  char: 'S',
  wchar: 'U',
  byte: 'V',
};

function outline(layout) {
  const leaves = [...leavesOf(layout)].map(
    ({ path, offset, scalar }) =>
      `${path} ${offset} ${scalar.bigEndian ? '>' : ''}${KINDS[scalar.encoding]}${scalar.size}`,
  );
  return [layout.extent, leaves];
}

describe('NumPy dtypes', () => {
  it('reads 400 random ones as NumPy does, as written and as NumPy prints them', () => {
    const codes =
      '? b B h H i I l L q Q e f d g F D G b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 f16 c8 c16 S3 U2 V5 M8[ns]'.split(
        ' ',
      );
    const names = 'float16 float32 float64 int8 int64 uint16 intc complex128 longdouble single'.split(' ');
    const code = fc
      .tuple(fc.constantFrom('', '<', '>', '='), fc.constantFrom(...codes))
      .map((parts) => parts.join(''));
    const item = fc
      .tuple(fc.constantFrom('', '', '3', '(2,)', '(2,3)'), fc.constantFrom(...codes.slice(1, -1), ...names))
      .map((parts) => parts.join(''));
    const several = (part) => fc.array(part, { minLength: 1, maxLength: 4 });
    const list = (items) => `[${items.join(', ')}]`;
    const { type } = fc.letrec((tie) => ({
      type: fc.oneof(
        { maxDepth: 2 },
        code.map((text) => `'${text}'`),
        fc.constantFrom(...names).map((name) => `np.${name}`),
        several(item).map((items) => `"${items.join(', ')}"`),
        several(fc.tuple(tie('type'), fc.constantFrom('', ', 2', ', (2, 2)'))).map((fields) =>
          list(fields.map(([text, shape], n) => `('m${n}', ${text}${shape})`)),
        ),
        several(tie('type')).map(
          (formats) => `{'names': ${list(formats.map((_, n) => `'m${n}'`))}, 'formats': ${list(formats)}}`,
        ),
        several(code).map(
          (formats) => `{${formats.map((text, n) => `'m${n}': ('${text}', ${128 - 32 * n})`).join(', ')}}`,
        ),
      ),
    }));
    const texts = fc
      .sample(fc.tuple(type, fc.boolean()), { seed: 5, numRuns: 400 })
      .map(([text, align]) => (align ? `np.dtype(${text}, align=True)` : text));
    const described = JSON.parse(
      execFileSync('/usr/bin/python3', ['-c', DESCRIBE], {
        input: JSON.stringify(texts),
        encoding: 'utf8',
        maxBuffer: 1 << 28,
        timeout: 100_000,
      }),
    );
    for (const [index, [printed, ...expected]] of described.entries()) {
      for (const text of [texts[index], printed])
        assert.deepEqual(outline(parseType(text)[0]), expected, text);
    }
  });

  it('needs no quotes, and takes a line from a script', () => {
    const sizes = {
      '<f8': 8,
      'f8,i4': 12,
      ' (3,)f4\r\n': 12,
      float64: 8,
      '3>i2': 6,
      S10: 10,
      'dt = np.dtype("f8, i4", True)  # mine': 16,
      "# mine\n[('s', 'S', 3), (('title', 'n'), int)]": 11,
    };
    for (const [text, size] of Object.entries(sizes)) assert.equal(parseType(text)[0].extent, size, text);
  });

  const refused = [
    ['f3', /"f3" is not a NumPy type/],
    ["[('x', 'f8'),\r\n ('y', 'O')]", /^Line 2: Python objects/],
    ["[('x', 'f8'),\n ('y' 'i4')]", /^Line 2: "'i4'" is not expected here/],
    ["[('x', 'f8')", /ends too early/],
    ["[('x', 'f8'), ('x', 'i4')]", /two fields are named x/],
    ["[('x', 'f8', N)]", /expects a whole number/],
    ["{'names': ['x'], 'formats': ['f8'], 'itemsize': 4}", /itemsize is 4/],
    ['(99999,99999)f8', /larger than/],
    ['[]', /has no data/],
    ['['.repeat(10_000), /nested more than/],
  ];
  for (const [text, message] of refused) {
    it(`refuses ${JSON.stringify(text.slice(0, 50))}`, () =>
      assert.throws(() => parseDtype(text), { name: 'UserError', message }));
  }
});
