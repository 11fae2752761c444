add_executable(rankscope-stacks main.cpp process_list.cpp ../addon/symbols/held_thread.cpp
               ../addon/symbols/live_process.cpp ../addon/symbols/proc_files.cpp
               ../addon/symbols/python_stacks.cpp ../addon/symbols/stack_walk.cpp
               ../addon/libraries/mpi_file.cpp ../addon/reader/file.cpp)
find_library(DW_LIBRARY dw REQUIRED)
find_library(ELF_LIBRARY elf REQUIRED)
target_link_libraries(rankscope-stacks PRIVATE "${DW_LIBRARY}" "${ELF_LIBRARY}")
# The system's libdw may need a newer C library than the one that this is linked against.
target_link_options(rankscope-stacks PRIVATE -Wl,--allow-shlib-undefined)
