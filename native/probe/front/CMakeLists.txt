add_probe_library(rankscope entry_points.S resolve.cpp spanning.cpp)
set_source_files_properties(entry_points.S PROPERTIES OBJECT_DEPENDS "${CMAKE_SOURCE_DIR}/probe/mpi/functions.def")
