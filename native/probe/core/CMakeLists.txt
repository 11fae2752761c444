file(GLOB sources CONFIGURE_DEPENDS "*.cpp")
add_probe_library(rankscope-core ${sources})
target_link_options(rankscope-core PRIVATE -Wl,-Bsymbolic-functions)
target_link_libraries(rankscope-core PRIVATE gcc_s)
