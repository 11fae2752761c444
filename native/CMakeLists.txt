cmake_minimum_required(VERSION 3.18)
project(rankscope LANGUAGES C CXX ASM)

get_filename_component(PROJECT_ROOT "${CMAKE_SOURCE_DIR}/.." ABSOLUTE)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT OUTPUT_FOLDER)
  set(OUTPUT_FOLDER "${PROJECT_ROOT}/dist/native")
endif()
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${OUTPUT_FOLDER}")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${OUTPUT_FOLDER}")
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN")

add_compile_options(-O2 -Wall -Wextra -Wshadow -Werror "-ffile-prefix-map=${PROJECT_ROOT}/=")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # The same sources mean the same on both processors, and one build loads whatever the size of a page.
  add_compile_options(-fsigned-char -Wno-psabi)
  add_link_options(-Wl,-z,max-page-size=65536)
endif()
include_directories("${CMAKE_SOURCE_DIR}")
# An old system's C++ library would lack what this compiler calls. Ours stays hidden from Node's.
add_link_options(-Wl,--as-needed "$<$<LINK_LANGUAGE:CXX>:-static-libstdc++;-Wl,--exclude-libs,ALL,--gc-sections,--strip-debug>")
link_libraries(pthread)
# ccache would cache nothing that uses a precompiled header.
if(CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

# Each folder with a CMakeLists.txt is one part.
file(GLOB parts CONFIGURE_DEPENDS "*/CMakeLists.txt")
foreach(part IN LISTS parts)
  get_filename_component(folder "${part}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
