find_package(PkgConfig REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS "*.cpp")

# A back end takes only the headers of its MPI. It is not linked to it, so it runs under any later version.
function(add_back_end family)
  add_probe_library(rankscope-${family} ${sources})
  # Packing a record's fields into vectors takes more instructions than it saves.
  target_compile_options(rankscope-${family} PRIVATE -fno-tree-slp-vectorize)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    # GCC would copy a record with "rep movs", which takes longer to start than memcpy does to finish.
    target_compile_options(rankscope-${family} PRIVATE -mstringop-strategy=libcall)
  endif()
  target_include_directories(rankscope-${family} SYSTEM PRIVATE ${ARGN})
  target_precompile_headers(rankscope-${family} PRIVATE <optional> ../core/call_scope.h library.h)
  target_link_libraries(rankscope-${family} PRIVATE rankscope-core)
endfunction()

function(add_back_end_of_package family package)
  pkg_check_modules(${family} QUIET ${package})
  if(${family}_FOUND)
    add_back_end(${family} ${${family}_INCLUDE_DIRS})
  else()
    message(WARNING "pkg-config finds no ${package}: jobs that use that MPI will not be observed.")
  endif()
endfunction()

add_back_end_of_package(openmpi ompi-c)
add_back_end_of_package(mpich mpich)

# The standard ABI has one header for all libraries and processors. MPICH 5 installs it under this name.
find_file(MPI_ABI_HEADER mpi_abi.h HINTS ENV RANKSCOPE_MPI_ABI_INCLUDE PATHS ${mpich_INCLUDE_DIRS}
          NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
if(MPI_ABI_HEADER)
  file(STRINGS "${MPI_ABI_HEADER}" is_of_mpi_5 REGEX "^#define MPI_VERSION +[5-9]")
endif()
if(is_of_mpi_5)
  configure_file("${MPI_ABI_HEADER}" standard/mpi.h COPYONLY)
  add_back_end(standard "${CMAKE_CURRENT_BINARY_DIR}/standard")
else()
  unset(MPI_ABI_HEADER CACHE)
  message(WARNING "MPICH 5's mpi_abi.h is missing: jobs that use MPI's standard ABI will not be observed.")
endif()
