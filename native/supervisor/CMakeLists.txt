add_executable(rankscope-supervisor main.cpp command.cpp descendants.cpp)
