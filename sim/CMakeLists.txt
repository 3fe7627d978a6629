# The Valgrind tool behind --sim. It is a static program that holds Valgrind's core and has no libc.
if(VALGRIND_FOUND)
  foreach(variable arch os valt_load_address)
    pkg_get_variable(valgrind_${variable} valgrind ${variable})
  endforeach()

  # They may be for another CPU than the one that this build is for.
  include(CheckLibraryExists)
  set(CMAKE_REQUIRED_QUIET ON)
  check_library_exists(vex-${valgrind_arch}-${valgrind_os} sizeofIRType "${VALGRIND_LIBRARY_DIRS}" HWTALLY_VALGRIND_LINKS)
endif()
if(NOT VALGRIND_FOUND OR NOT HWTALLY_VALGRIND_LINKS)
  unset(HWTALLY_VALGRIND_LINKS CACHE)
  message(STATUS "--sim is left out, since pkg-config does not find Valgrind's development files for this CPU. "
                 "Debian and Ubuntu have them in valgrind.")
  return()
endif()
set(platform ${valgrind_arch}_${valgrind_os})

# Flags that were meant for ordinary programs, such as a sanitizer's, would need libc.
set(CMAKE_C_FLAGS "")
set(CMAKE_EXE_LINKER_FLAGS "")
set_property(DIRECTORY PROPERTY COMPILE_OPTIONS "")
set_property(DIRECTORY PROPERTY LINK_OPTIONS "")
set_property(DIRECTORY PROPERTY LINK_LIBRARIES "")

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(hwtally_sim ${sources})
hwtally_own_code(hwtally_sim)
set_target_properties(hwtally_sim PROPERTIES OUTPUT_NAME ${hwtally_sim_name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                             POSITION_INDEPENDENT_CODE OFF INTERPROCEDURAL_OPTIMIZATION OFF)
target_include_directories(hwtally_sim SYSTEM PRIVATE ${VALGRIND_INCLUDE_DIRS})
target_compile_definitions(hwtally_sim PRIVATE VGA_${valgrind_arch}=1 VGO_${valgrind_os}=1 VGP_${platform}=1
                                               VGPV_${platform}_vanilla=1)
target_compile_options(hwtally_sim PRIVATE -O2 -fno-pie -fno-stack-protector -fno-builtin -fno-strict-aliasing
                                           $<$<STREQUAL:${valgrind_arch},arm64>:-mno-outline-atomics>)

target_link_options(hwtally_sim PRIVATE -static -nodefaultlibs -nostartfiles -u _start
                                        LINKER:-Ttext-segment=${valgrind_valt_load_address})
target_link_libraries(hwtally_sim PRIVATE ${VALGRIND_LDFLAGS} gcc-sup-${valgrind_arch}-${valgrind_os})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS core.c)
file(STRINGS core.c replacements REGEX "^REPLACE\\(")
foreach(replacement ${replacements})
  string(REGEX MATCH "\\(([A-Za-z0-9_]+)," unused "${replacement}")
  target_link_options(hwtally_sim PRIVATE LINKER:--wrap=${CMAKE_MATCH_1})
endforeach()

# A project that builds only a benchmark program of its own gets the tool with the library.
add_dependencies(hwtally hwtally_sim)
add_dependencies(hwtally_static hwtally_sim)
