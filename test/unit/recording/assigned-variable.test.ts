import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  assignmentAt,
  findAssignedVariable,
} from '../../../extension/recording/debug-info/assigned-variable';
import { scratch } from '../../support/programs';

const nameIn = (text, isPython = false) => {
  const lines = text.split('\n');
  return assignmentAt(lines, lines.length, isPython).name;
};

describe('the variable that a call is assigned to', () => {
  it('is read from C, C++ and Python', () => {
    const c = {
      'cl_mem d_a = clCreateBuffer(context, 0, n == 1 ? 4 : 8, NULL, &error);\r': 'd_a',
      '  grid->cells[i + 1] =\n      clCreateBuffer(context, 0, size,': 'grid->cells[i + 1]',
      'for (int i = 0; i < f(n); i++) parts[i] = clCreateBuffer(c, 0, 4, 0, 0);': 'parts[i]',
      'if (!(mem = clCreateBuffer(c, 0, 4, 0, 0))) fail();': 'mem',
      '*out = (cl_mem)clCreateBuffer(c, 0, 4, 0, 0); // other = f()': 'out',
      '  cl::Buffer input(context, CL_MEM_READ_ONLY, bytes);': 'input',
      'buffers.emplace_back(context, flags, bytes);': 'buffers',
    };
    for (const [text, name] of Object.entries(c)) assert.equal(nameIn(text), name, text);
    const python = {
      'a_g = cl.Buffer(ctx, mf.READ_ONLY, hostbuf=a)': 'a_g',
      '    self.x: cl.Buffer = cl.Buffer(ctx, 0, size=n // 2)': 'self.x',
      'parts.append(cl.Buffer(ctx, 0, size=len(a)))': 'parts',
    };
    for (const [text, name] of Object.entries(python)) assert.equal(nameIn(text, true), name, text);
  });

  it('is not guessed where the line does not tell', () => {
    for (const text of [
      'keep(clCreateBuffer(c, 0, 4, 0, 0));',
      'a = make(1); b = make(2);',
      'cl_mem a = make(1), b = make(2);',
    ])
      assert.equal(nameIn(text), null, text);
    for (const text of [
      'a, b = (cl.Buffer(c, 0, 4) for _ in range(2))',
      'kernel(q, size=len(a), out=cl.Buffer(c, 0, 4))',
    ])
      assert.equal(nameIn(text, true), null, text);
  });

  it("is the caller's where a helper returns it, and unknown after an edit", async () => {
    const file = path.join(scratch('assigned'), 'main.c');
    const source = [
      'cl_mem make(size_t n) {',
      '  cl_mem mem = clCreateBuffer(context, 0, n, NULL, NULL);',
      '  return mem;',
      '}',
      'cl_mem floats(size_t n) { return make(4 * n); }',
      'int main(void) {',
      '  cl_mem speeds = floats(8);',
    ];
    writeFileSync(file, source.join('\n'));
    const site = { stack: [2, 5, 7].map((line) => ({ location: { file, line }, library: false })) };
    assert.deepEqual(await findAssignedVariable(site, Date.now() + 1000), {
      name: 'speeds',
      location: { file, line: 7 },
    });
    assert.equal(await findAssignedVariable(site, Date.now() - 60_000), null);
  });
});
