# What loads into a user's process brings no C++ runtime with it, and is never unloaded.
function(add_probe_library name)
  add_library(${name} SHARED ${ARGN})
  target_compile_options(${name} PRIVATE -fno-exceptions -fno-plt -fasynchronous-unwind-tables -ftls-model=initial-exec
                                         "$<$<COMPILE_LANGUAGE:CXX>:-fno-rtti;-fno-threadsafe-statics>")
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  target_link_options(${name} PRIVATE -Wl,--no-undefined,-z,nodelete,-z,noexecstack,-z,now)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
endfunction()
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")

file(GLOB parts CONFIGURE_DEPENDS "*/CMakeLists.txt")
foreach(part IN LISTS parts)
  get_filename_component(folder "${part}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
