# The libraries and the command. hwtally::hwtally is the shared library where there is one, and hwtally::static is
# always libhwtally.a.

function(hwtally_sources variable)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  file(GLOB ${variable} CONFIGURE_DEPENDS ${ARGN})
  return(PROPAGATE ${variable})
endfunction()

function(hwtally_add_library target type export_name)
  add_library(${target} ${type} $<TARGET_OBJECTS:hwtally_objects>)
  add_library(hwtally::${export_name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME hwtally EXPORT_NAME ${export_name})
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                 $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${target} PRIVATE ${hwtally_dependencies})
endfunction()

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  hwtally_sources(hwtally_library_sources src/base/*.c src/portable/*.c src/event/presets.c)
elseif(HWTALLY_CORE_ONLY)
  # Beyond the counters, only what hwtally_print needs.
  hwtally_sources(hwtally_library_sources src/base/*.c src/event/*.c src/plan/*.c src/read/*.c src/set/*.c
    src/sys/cpu_model.c src/sys/descriptors.c src/sys/files.c src/sys/fork.c src/sys/helper.c src/sys/isolate.c
    src/sys/loop.c src/sys/machine.c src/sys/pages.c src/sys/perf.c src/sys/process.c src/sys/publish.c
    src/sys/seccomp.c src/sys/simulator.c src/sys/stack.c src/sys/storage.c src/sys/usage.c
    src/result/call_times.c src/result/document.c src/result/from_set.c src/result/metrics.c src/result/profile.c
    src/format/page.c src/format/print.c src/format/result_notes.c src/format/result_page.c src/format/table.c
    src/format/calls_page.c src/format/figure_text.c src/format/functions_page.c src/format/topdown_page.c
    src/format/view.c)
  list(FILTER hwtally_library_sources EXCLUDE REGEX "/vendor\\.c$")
  set(hwtally_dependencies pthread)
else()
  set(full_build ON)
  hwtally_sources(hwtally_library_sources src/*/*.c)
  list(FILTER hwtally_library_sources EXCLUDE REGEX "/vendor_absent\\.c$|/src/portable/[^/]*$")

  foreach(need "json-c/json.h;libjson-c-dev" "yaml.h;libyaml-dev" "perfmon/pfmlib.h;libpfm4-dev")
    list(GET need 0 header)
    list(GET need 1 package)
    find_path(HWTALLY_INCLUDE_${package} ${header})
    if(NOT HWTALLY_INCLUDE_${package})
      message(FATAL_ERROR "${header} is missing; Debian and Ubuntu have it in ${package}. "
                          "-DHWTALLY_CORE_ONLY=ON builds the counter API without it.")
    endif()
    list(APPEND hwtally_system_includes ${HWTALLY_INCLUDE_${package}})
  endforeach()
  find_library(HWTALLY_JSON_LIBRARY json-c REQUIRED)
  find_library(HWTALLY_YAML_LIBRARY yaml REQUIRED)
  set(hwtally_dependencies $<BUILD_INTERFACE:${HWTALLY_JSON_LIBRARY}> $<BUILD_INTERFACE:${HWTALLY_YAML_LIBRARY}>
                           $<INSTALL_INTERFACE:json-c> $<INSTALL_INTERFACE:yaml> m dl pthread)
endif()

add_library(hwtally_objects OBJECT ${hwtally_library_sources})
hwtally_own_code(hwtally_objects)
hwtally_use_simulator(hwtally_objects)
target_include_directories(hwtally_objects SYSTEM PRIVATE ${hwtally_system_includes})
# The read path is the product, so it is optimised even inside a project that chose no build type.
target_compile_options(hwtally_objects PRIVATE $<$<CONFIG:>:-O2>)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_compile_options(hwtally_objects PRIVATE -fno-plt -fno-semantic-interposition)
endif()

if(NOT full_build)
  hwtally_add_library(hwtally STATIC hwtally)
  set(hwtally_targets hwtally)
  return()
endif()

hwtally_add_library(hwtally_static STATIC static)
hwtally_add_library(hwtally SHARED hwtally)
set_target_properties(hwtally PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
# It is never unloaded, because threads that have used regions run its code when they exit.
target_link_options(hwtally PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map LINKER:-z,nodelete
                                    LINKER:-z,now LINKER:-Bsymbolic-functions)
set_target_properties(hwtally PROPERTIES LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/exports.map)

hwtally_sources(hwtally_cli_sources cli/*.c cli/load/*.c)
add_executable(hwtally_cli ${hwtally_cli_sources})
hwtally_own_code(hwtally_cli)
target_include_directories(hwtally_cli PRIVATE cli)
target_include_directories(hwtally_cli SYSTEM PRIVATE ${hwtally_system_includes})
target_link_libraries(hwtally_cli PRIVATE hwtally_static)
set_target_properties(hwtally_cli PROPERTIES OUTPUT_NAME hwtally EXPORT_NAME command)
add_executable(hwtally::command ALIAS hwtally_cli)
set(hwtally_targets hwtally hwtally_static hwtally_cli)
