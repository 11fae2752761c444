file(GLOB sources CONFIGURE_DEPENDS "*.cpp")
add_executable(rankscope-relay ${sources} ../addon/reader/file.cpp ../addon/reader/journal.cpp)
target_link_options(rankscope-relay PRIVATE -static-libgcc)
