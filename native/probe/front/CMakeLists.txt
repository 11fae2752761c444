file(GLOB sources CONFIGURE_DEPENDS "*.cpp")
add_probe_library(rankscope ${sources} first_call.S)

# One object for each set, so that each has the functions' names.
foreach(set RANGE 7)
  add_library(entry-points-${set} OBJECT entry_points.S)
  target_compile_definitions(entry-points-${set} PRIVATE SET=${set})
  target_link_libraries(rankscope PRIVATE entry-points-${set})
endforeach()
set_source_files_properties(entry_points.S PROPERTIES OBJECT_DEPENDS
  "${CMAKE_SOURCE_DIR}/probe/mpi/functions.def;${CMAKE_SOURCE_DIR}/probe/opencl/functions.def")
