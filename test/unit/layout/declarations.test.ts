import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { typeNameOf } from '../../../extension/core/layout';
import { UserError } from '../../../extension/core/user-error';
import { parseType } from '../../../extension/layout/declarations/parse-type';
import { leavesOf } from '../../../extension/layout/leaves';
import { declarationOf } from '../../../extension/layout/variables/declaration-text';
import { scratch } from '../../support/programs';

/** `x:float64@0 id:signed32@8 /16`. */
function outline(text, dialect?) {
  const [layout] = parseType(text, dialect);
  const leaves = [...leavesOf(layout)].map(
    ({ path: name, offset, scalar }) =>
      `${name}:${scalar.encoding}${scalar.bits?.width ?? 8 * scalar.size}@${offset}`,
  );
  return `${leaves.join(' ')} /${layout.extent}`;
}

const PARTICLE = 'x:float64@0 id:signed32@8 /16';
const HEADER = `/* Particles, © somebody */
#ifndef PARTICLE_H
#define PARTICLE_H
#include <stdint.h>
#define DIM (1 + \\
             1) // two
#define ALIGN(n) __attribute__((aligned(n)))
#ifdef __cplusplus
extern "C" {
#endif
#if defined(SINGLE) || DIM > 2
typedef float real;
#else
typedef double real;
#endif
typedef unsigned char uint8_t;
enum kind { ION, ELECTRON = 1 << 1, KINDS };
typedef struct particle particle_t;
extern FILE log_file;
static const double masses[] = {1.0, 2.0};
static inline real energy(const particle_t *p) { return p ? 1.5e-3 : 0; }
struct particle {
  real position[DIM];  /* metres */
  uint8_t flags[KINDS];
  particle_t *next;
} ALIGN(64);
void push(particle_t *cloud, int count);
#endif
`;

describe('pasted declarations', () => {
  const accepted = [
    ['struct particle { double x; int id; };', PARTICLE],
    ['typedef struct { double x; int id; } particle', PARTICLE],
    ['struct { double x; int id; }', PARTICLE],
    ['double x;\nint id;', PARTICLE],
    ['struct particle { double x;; int id; } cloud[100];', PARTICLE],
    ['struct p { double x; int id; } __attribute__((packed))', 'x:float64@0 id:signed32@8 /12'],
    ['struct { double x; int id; } __attribute__((packed));', 'x:float64@0 id:signed32@8 /12'],
    ['struct [[gnu::packed]] p { double x; int id; };', 'x:float64@0 id:signed32@8 /12'],
    [
      '#pragma pack(push, 2)\nstruct a { char c; };\n#pragma pack(pop)\nstruct p { double x; int id; };',
      PARTICLE,
    ],
    ['unsigned long', ':unsigned64@0 /8'],
    ['float', ':float32@0 /4'],
    ['double[2]', '[0]:float64@0 [1]:float64@8 /16'],
    ['short cells[2];', '[0]:signed16@0 [1]:signed16@2 /4'],
    [
      'struct a { int long unsigned n; const char *name; void (*f)(int); };',
      'n:unsigned64@0 name:pointer64@8 f:pointer64@16 /24',
    ],
    [
      'struct a { float complex z; int complex, class, private; };',
      'z.real:float32@0 z.imag:float32@4 complex:signed32@8 class:signed32@12 private:signed32@16 /20',
    ],
    [
      'struct a { char tag; struct { short x; }; union { int i; float f; } u; double rest[]; };',
      'tag:char8@0 x:signed16@2 u.i:signed32@4 u.f:float32@4 /8',
    ],
    ['struct a { unsigned on : 1, : 0, level : 3; };', 'on:unsigned1@0 level:unsigned3@4 /8'],
    [
      'struct a { char c; _Alignas(double) char d; char e[sizeof(short) - 1]; };',
      'c:char8@0 d:char8@8 e[0]:char8@9 /16',
    ],
    [
      'typedef float v2 __attribute__((vector_size(8))); struct a { char c; v2 v; };',
      'c:char8@0 v.x:float32@8 v.y:float32@12 /16',
    ],
    ['struct größe { float höhe; };', 'höhe:float32@0 /4'],
    [
      `namespace sim { using real = double; constexpr int N = 1; enum class Kind : std::uint8_t { A };
       struct alignas(32) Body final { public: Body() : m{1}, k(Kind::A) {} real norm() const { return m; }
         bool operator<(const Body&) const; static constexpr int M = N; static int made;
         real m = 0, q{2}; Kind k; std::array<std::complex<float>, M> z; }; }`,
      'm:float64@0 q:float64@8 k:unsigned8@16 z[0].real:float32@20 z[0].imag:float32@24 /32',
    ],
  ];
  for (const [text, expected] of accepted) {
    it(`reads ${JSON.stringify(text.slice(0, 70))}`, () => assert.equal(outline(text), expected));
  }

  it('reads a whole header, however it was saved', () => {
    const expected =
      'position[0]:float64@0 position[1]:float64@8 flags[0]:unsigned8@16 flags[1]:unsigned8@17 flags[2]:unsigned8@18 next:pointer64@24 /64';
    const forms = [
      HEADER,
      `\ufeff${HEADER.replaceAll('\n', '\r\n')}`,
      HEADER.replaceAll('\n', '\r'),
      HEADER.replaceAll(' ', '\u00a0'),
    ];
    for (const text of forms) assert.equal(outline(text), expected);
    assert.deepEqual(
      parseType(HEADER).map((layout) => typeNameOf(layout)),
      ['particle', 'kind', 'uint8_t', 'real'],
    );
  });

  it('gives an OpenCL vector of three the size of four', () => {
    const kernel = `typedef struct { float3 p; half m; uchar2 c; } body;
      __kernel void step(__global body *restrict b) { b[get_global_id(0)].m += 1.0f; }`;
    assert.equal(
      outline(kernel, 'opencl'),
      'p.x:float32@0 p.y:float32@4 p.z:float32@8 m:float16@16 c.x:unsigned8@18 c.y:unsigned8@19 /32',
    );
  });

  it('takes int8 for a vector only on a device', () => {
    assert.deepEqual(
      parseType('int8', 'opencl').map(({ extent }) => extent),
      [32, 1],
    );
    assert.deepEqual(
      parseType('int8').map(({ extent }) => extent),
      [1],
    );
  });

  it('writes a type back as C, with its padding', () => {
    const text = declarationOf(parseType('struct p { char tag; double x[2]; int id; };')[0]);
    const members = [
      'char tag; /* at 0 */',
      '/* 7 bytes of padding */',
      'double x[2]; /* at 8 */',
      'int id; /* at 24 */',
      '/* 4 bytes of padding */',
    ];
    assert.equal(text, `struct p {\n  ${members.join('\n  ')}\n}; /* 32 bytes */`);
  });

  const doubling = (line) => Array.from({ length: 40 }, (_, n) => line(n)).join('\n');
  const refused = [
    ['struct a {\n  int n;\n  vec3 v;\n};', /^Line 3: the type vec3 is not defined/],
    ['struct a {\r\n  double x[N];\r\n};', /^Line 2: the value of N is not known/],
    ['struct a {\n  double x\n  int id;\n};', /^Line 2: .* between "x" and "int"/],
    ['\nstruct a {\n  double x;', /^Line 2: this "\{" is never closed/],
    ['struct a { int n; }; /* one\n', /^Line 1: this comment never ends/],
    ['struct a {\n  HEADER(a);\n  int n; };', /^Line 2: /],
    ['struct a {\n  HEADER;\n  int n; };', /^Line 2: /],
    ['struct a {\n  ALIGNED(16) int n; };', /^Line 2: /],
    ['struct a {\n  struct a inner; };', /^Line 2: the type struct a is not defined/],
    ['struct a { int n; };\nstruct b : a { int m; };', /^Line 2: b has a base class/],
    ['struct a {\n  virtual void f();\n  int n; };', /^Line 2: a class with virtual functions/],
    ['struct a { std::vector<int> v; };', /the template vector is not supported/],
    ['struct a { uint8 n; };', /may be an OpenCL vector or a scalar/],
    ['struct a { char c : 9; };', /cannot be a bit field of 9 bits/],
    ['struct a { int n[1 / 0]; };', /is not a whole number/],
    ['struct a { int n __attribute__((aligned(3))); };', /an alignment cannot be 3/],
    ['struct a { double n[1 << 20][1 << 20]; };', /larger than 2.0 GiB/],
    ['vec3', /the type vec3 is not defined/],
    ['// nothing', /declares no type/],
    ['struct a {'.repeat(5000), /nested more than 64 deep/],
    [`struct a { int ${'*'.repeat(500)}p; };`, /^Line 1: /],
    [`${doubling((n) => `#define M${n} M${n + 1} M${n + 1}`)}\nM0`, /expand to too much text/],
    [
      `struct s0 { char c[0], d; };\n${doubling((n) => `union s${n + 1} { struct s${n} a, b; };`)}`,
      /more than 50,000 members/,
    ],
    ['int x;'.repeat(40_000), /longer than 200,000 characters/],
  ];
  for (const [text, message] of refused) {
    it(`refuses ${JSON.stringify(text.slice(0, 50))}`, () =>
      assert.throws(() => parseType(text), { name: 'UserError', message }));
  }

  it('gives a type or a reason for any damaged text', () => {
    const edit = fc.tuple(
      fc.nat(HEADER.length),
      fc.nat(30),
      fc.constantFrom('', ...'{}()[];:,#*=<\'"', ' struct ', ' 9 '),
    );
    const check = (edits) => {
      const text = edits.reduce(
        (all, [at, length, put]) => all.slice(0, at) + put + all.slice(at + length),
        HEADER,
      );
      try {
        assert.ok(parseType(text).every(({ extent }) => extent > 0));
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
      }
    };
    fc.assert(fc.property(fc.array(edit, { minLength: 1, maxLength: 3 }), check), { seed: 3, numRuns: 300 });
  });
});

describe('pasted declarations against gcc', () => {
  const INTEGERS = {
    'signed char': 8,
    'unsigned short': 16,
    int: 32,
    'long long': 64,
    uint8_t: 8,
    size_t: 64,
  };
  const OTHERS = [
    'char',
    'float',
    'double',
    'long double',
    'double _Complex',
    'void *',
    '_Bool',
    'cl_float3',
    'cl_short2',
    'cl_half',
    'small',
    'loose',
    'enum mode',
  ];
  const PRELUDE =
    'typedef enum __attribute__((packed)) { LOW, HIGH = 300 } small;\ntypedef long loose __attribute__((aligned(2)));\nenum mode { OFF = -1 };\n';
  const rarely = (...values) =>
    fc.oneof({ weight: 4, arbitrary: fc.constant('') }, fc.constantFrom(...values));
  const attribute = rarely(
    '__attribute__((packed))',
    '__attribute__((aligned(2)))',
    '__attribute__((aligned(32)))',
    '__attribute__((packed, aligned(4)))',
  );
  const { record } = fc.letrec((tie) => ({
    record: fc.record({
      keyword: fc.constantFrom('struct', 'struct', 'union'),
      before: attribute,
      after: attribute,
      members: fc.array(tie('member'), { minLength: 1, maxLength: 5 }),
    }),
    member: fc.oneof(
      { maxDepth: 2 },
      fc.record({
        type: fc.constantFrom(...Object.keys(INTEGERS), ...OTHERS),
        shape: rarely('[3]', '[2][2]'),
        attribute,
      }),
      fc.record({
        type: fc.constantFrom(...Object.keys(INTEGERS)),
        bits: fc.nat(64),
        named: fc.boolean(),
        attribute,
      }),
      fc.record({ type: tie('record'), shape: rarely('[2]'), attribute: fc.constant('') }),
    ),
  }));

  function memberText({ type, shape, bits, named, attribute: extra }, index) {
    if (bits === undefined)
      return `${typeof type === 'string' ? type : recordText(type)} m${index}${shape} ${extra};`;
    const width = bits % (INTEGERS[type] + 1);
    return named && width > 0 ? `${type} m${index} : ${width} ${extra};` : `${type} : ${width};`;
  }

  function recordText({ keyword, before, after, members }) {
    return `${keyword} ${before} { ${members.map(memberText).join(' ')} char last; } ${after}`;
  }

  /** Each member's first bit: as RankScope has it, and C that prints it. */
  function* probes(layout, name, member = '', bit = 0) {
    if (layout.kind === 'array') {
      yield* probes(
        layout.element,
        name,
        `${member}[${layout.count - 1}]`,
        bit + 8 * (layout.count - 1) * layout.stride,
      );
    } else if (layout.kind === 'struct' && layout.fields.some((field) => field.name === 'last')) {
      for (const field of layout.fields)
        yield* probes(field.layout, name, `${member}.${field.name}`, bit + 8 * field.offset);
    } else if (layout.bits) {
      yield [bit + layout.bits.offset, `BIT(${name}, ${member})`];
    } else {
      yield [bit, `AT(${name}, ${member})`];
    }
  }

  it('places every member of 300 random types where gcc does', () => {
    const samples = fc.sample(fc.tuple(record, rarely(1, 2, 4, 8)), { seed: 11, numRuns: 300 });
    const cases = samples.map(([type, pack], index) => {
      const text = `#pragma pack(${pack})\ntypedef ${recordText(type)} t${index};\n`;
      const [layout] = parseType(PRELUDE + text);
      return { text, checks: [[layout.extent, `SIZE(t${index})`], ...probes(layout, `t${index}`)] };
    });
    const source = path.join(scratch(), 'offsets.c');
    writeFileSync(
      source,
      `#define CL_TARGET_OPENCL_VERSION 300
      #include <CL/cl_platform.h>
      #include <stdio.h>
      #include <string.h>
      static void first_bit(const unsigned char *bytes) { int n = 0; while (!(bytes[n / 8] >> n % 8 & 1)) n++; printf("%d ", n); }
      #define SIZE(T) printf("\\n%zu ", sizeof(T));
      #define AT(T, m) printf("%zu ", 8 * (size_t)&(*(T *)0) m);
      #define BIT(T, m) { static T v; memset(&v, 0, sizeof v); v m = 1; first_bit((void *)&v); }
      ${PRELUDE}${cases.map(({ text }) => text).join('')}
      int main(void) { ${cases.flatMap(({ checks }) => checks.map(([, code]) => code)).join('\n')} }`,
    );
    execFileSync('gcc', ['-w', '-Wno-packed-bitfield-compat', source, '-o', `${source}.out`], {
      timeout: 100_000,
    });
    const lines = execFileSync(`${source}.out`, { encoding: 'utf8' }).trim().split('\n');
    for (const [index, { text, checks }] of cases.entries()) {
      assert.equal(checks.map(([value]) => value).join(' '), lines[index].trim(), text);
    }
  });
});
