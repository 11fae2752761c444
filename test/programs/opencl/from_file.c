// Builds the file that it is given, after two lines of its own.
#include "setup.h"

int main(int argc, char** argv) {
  EXPECT(argc == 2);
  static char text[4096];
  EXPECT(fread(text, 1, sizeof text - 1, fopen(argv[1], "r")) > 0);
  const char* parts[] = {"#define ONE 1\n#define TWO 2\n", text};
  cl_device_id device = first_device();
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 2, parts, NULL, NULL);
  clBuildProgram(program, 0, NULL, NULL, NULL, NULL);  // HERE
  return clReleaseProgram(program) | clReleaseContext(context);
}
