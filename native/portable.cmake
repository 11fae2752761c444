# conda-forge's GCC with the headers and libraries of glibc 2.28, so that what it builds runs on old clusters.
set(prefix "$ENV{RANKSCOPE_COMPILER}")
set(cpu "$ENV{RANKSCOPE_CPU}")
# In a cross-build, the folder with the other processor's packages. Else empty.
set(system "$ENV{RANKSCOPE_SYSTEM}")
if(system)
  set(CMAKE_SYSTEM_NAME Linux)
  set(CMAKE_SYSTEM_PROCESSOR ${cpu})
  set(ENV{PKG_CONFIG_SYSROOT_DIR} "${system}")
  set(ENV{PKG_CONFIG_LIBDIR} "${system}/usr/lib/${cpu}-linux-gnu/pkgconfig")
  unset(ENV{PKG_CONFIG_PATH})
endif()
set(CMAKE_C_COMPILER "${prefix}/bin/${cpu}-conda-linux-gnu-gcc")
set(CMAKE_CXX_COMPILER "${prefix}/bin/${cpu}-conda-linux-gnu-g++")
set(CMAKE_SYSROOT "${prefix}/${cpu}-conda-linux-gnu/sysroot")

# Only these of the system's headers are seen: the C++ library uses any newer glibc header that it can find.
set(borrowed "${CMAKE_BINARY_DIR}/system-headers")
file(MAKE_DIRECTORY "${borrowed}")
foreach(name CL dwarf.h elfutils gelf.h libelf.h mbedtls otf2 psa)
  file(CREATE_LINK "${system}/usr/include/${name}" "${borrowed}/${name}" SYMBOLIC)
endforeach()
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES "${borrowed}")
set(CMAKE_LIBRARY_PATH "${system}/usr/lib/${cpu}-linux-gnu" "${system}/usr/lib64")
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY NEVER)

# The compiler's own specs would write its folder into every file's search path.
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-specs=builtin.specs")
endforeach()
