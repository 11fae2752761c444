file(GLOB sources CONFIGURE_DEPENDS "*.cpp")
add_probe_library(rankscope-opencl ${sources})
target_link_libraries(rankscope-opencl PRIVATE rankscope-core)
