function(add_addon name)
  add_library(${name}-addon MODULE ${ARGN})
  set_target_properties(${name}-addon PROPERTIES OUTPUT_NAME ${name} PREFIX "" SUFFIX ".node" DEFINE_SYMBOL NODE_ADDON)
  target_compile_definitions(${name}-addon PRIVATE NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS
                                                   NODE_ADDON_API_CPP_EXCEPTIONS_ALL)
  target_include_directories(${name}-addon SYSTEM PRIVATE "${PROJECT_ROOT}/node_modules/node-addon-api"
                                                          "${PROJECT_ROOT}/node_modules/node-api-headers/include")
  target_link_libraries(${name}-addon PRIVATE ${CMAKE_DL_LIBS})
  if(name STREQUAL "rankscope")
    target_precompile_headers(${name}-addon PRIVATE <napi.h> <algorithm> <array> <map> <optional> <set> <sstream>)
  else()
    target_precompile_headers(${name}-addon REUSE_FROM rankscope-addon)
  endif()
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS "*.cpp")
list(FILTER sources EXCLUDE REGEX "/addon/(symbols|otf2)/")
add_addon(rankscope ${sources})
# At -O2, GCC vectorises only loops whose length it knows.
set_source_files_properties(screen/plain_fold.cpp PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)

# A module of its own, so that all but source lines and types works on a machine without libdw.
file(GLOB symbol_sources CONFIGURE_DEPENDS "symbols/*.cpp")
if(symbol_sources)
  add_addon(symbols ${symbol_sources})
  find_library(DW_LIBRARY dw REQUIRED)
  find_library(ELF_LIBRARY elf REQUIRED)
  target_link_libraries(symbols-addon PRIVATE "${DW_LIBRARY}" "${ELF_LIBRARY}")
endif()

# It takes only OTF2's headers, and opens the library when an archive is written.
include(CheckCXXSourceCompiles)
if(NOT HAS_OTF2)
  unset(HAS_OTF2 CACHE)
endif()
check_cxx_source_compiles("#include <otf2/otf2.h>\nstatic_assert(OTF2_VERSION_MAJOR == 3);\nint main() {}" HAS_OTF2)
if(HAS_OTF2)
  file(GLOB otf2_sources CONFIGURE_DEPENDS "otf2/*.cpp")
  add_addon(otf2 ${otf2_sources})
else()
  message(WARNING "The headers of OTF2 3 are missing: this build will not export OTF2.")
endif()
