find_package(PkgConfig REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS "*.cpp")

# A back end takes only the headers of its MPI. It is not linked to it, so it runs under any later version.
function(add_back_end family package)
  pkg_check_modules(${family} QUIET ${package})
  if(NOT ${family}_FOUND)
    message(WARNING "pkg-config finds no ${package}: jobs that use that MPI will not be observed.")
    return()
  endif()
  add_probe_library(rankscope-${family} ${sources})
  # Packing a record's fields into vectors takes more instructions than it saves.
  target_compile_options(rankscope-${family} PRIVATE -fno-tree-slp-vectorize)
  target_include_directories(rankscope-${family} SYSTEM PRIVATE ${${family}_INCLUDE_DIRS})
  target_precompile_headers(rankscope-${family} PRIVATE <optional> ../core/call_scope.h library.h)
  target_link_libraries(rankscope-${family} PRIVATE rankscope-core)
endfunction()

add_back_end(openmpi ompi-c)
add_back_end(mpich mpich)
