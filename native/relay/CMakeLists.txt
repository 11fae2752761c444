file(GLOB sources CONFIGURE_DEPENDS "*.cpp")
add_executable(rankscope-relay ${sources} ../addon/reader/file.cpp ../addon/reader/journal.cpp)
target_link_options(rankscope-relay PRIVATE -static-libgcc)

# Statically, since a node may have no TLS library.
foreach(part tls x509 crypto)
  find_library(MBED_${part} libmbed${part}.a REQUIRED)
  target_link_libraries(rankscope-relay PRIVATE "${MBED_${part}}")
endforeach()
