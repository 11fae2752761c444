add_executable(rankscope-command main.cpp limits.cpp)
set_target_properties(rankscope-command PROPERTIES OUTPUT_NAME rankscope)
