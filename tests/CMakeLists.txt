find_library(CMOCKA_LIBRARY cmocka)
find_path(CMOCKA_INCLUDE cmocka.h)
if(NOT CMOCKA_LIBRARY OR NOT CMOCKA_INCLUDE)
  message(FATAL_ERROR "The tests need cmocka (libcmocka-dev); -DBUILD_TESTING=OFF builds without them.")
endif()

add_library(workload STATIC support/workload.c)
hwtally_own_code(workload)
target_include_directories(workload PUBLIC support)
target_link_libraries(workload PUBLIC pthread)

add_library(check STATIC support/check.c support/report.c)
hwtally_own_code(check)
target_include_directories(check SYSTEM PUBLIC ${CMOCKA_INCLUDE} ${hwtally_system_includes})
target_link_libraries(check PUBLIC workload ${CMOCKA_LIBRARY} ${HWTALLY_JSON_LIBRARY})

function(add_program source)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  hwtally_own_code(${name})
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

add_program(programs/workload_tool.c workload hwtally::hwtally)
add_program(programs/known_benchmarks.c workload hwtally::hwtally)

# For tests/check-32-bit, and for the guest.
if(CMAKE_CROSSCOMPILING)
  add_program(test_counters.c check hwtally::hwtally)
  add_program(test_regions.c check hwtally::hwtally)
  if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    return()
  endif()
  add_program(guest/test_pmu.c check hwtally::hwtally)

  # The files that read counters again, with errors that can be switched on. They come before the library's own.
  hwtally_sources(reading_sources src/read/*.c src/set/*.c)
  add_executable(planted_hwtally guest/planted/planted.c ${reading_sources} ${hwtally_cli_sources})
  target_include_directories(planted_hwtally PRIVATE guest/planted ${PROJECT_SOURCE_DIR}/cli)
  target_include_directories(planted_hwtally SYSTEM PRIVATE ${hwtally_system_includes})
  hwtally_own_code(planted_hwtally)
  target_link_libraries(planted_hwtally PRIVATE hwtally::static)

  add_program(guest/test_big_little.c check hwtally::hwtally)
  set(in_guest planted_hwtally test_big_little test_pmu test_counters workload_tool known_benchmarks bench_papi)
  set_target_properties(${in_guest} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/guest)
  add_custom_target(guest_programs DEPENDS hwtally_cli ${in_guest})
  return()
endif()

if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
  add_program(programs/added_benchmarks.cpp workload hwtally::hwtally)
  add_program(programs/marked_program.cpp workload hwtally::hwtally)
  if(GOOGLE_BENCHMARK_LIBRARY)
    add_program(programs/google_benchmarks.cpp ${GOOGLE_BENCHMARK_LIBRARY} pthread)
  endif()
endif()

# A test's labels say when it runs:
#   slow      only in `make test-all`. It is for a test that takes over half a minute, or needs a package that
#             `make test` does not install. One test of a Python script says the same with @slow.
#   code      also under ASan and UBSan, since it runs little but our own C
#   threads   also under ThreadSanitizer, for which only the target threads_programs is built
# Tests run side by side, so none may depend on how long something takes. The timeout only ends one that hangs.
function(add_check name labels)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 400 LABELS "${labels}")
endfunction()

# The real kernel, as the present user and, if that is root, as an ordinary one too.
add_custom_target(threads_programs)
add_dependencies(threads_programs hwtally_cli workload_tool)
if(TARGET marked_program)
  add_dependencies(threads_programs marked_program)
endif()
foreach(name counters scopes regions live_regions nesting stress)
  if(name STREQUAL stress)
    add_program(test_stress.c check hwtally::static -Wl,--wrap=hwt_sys_perf_set_period)
  else()
    add_program(test_${name}.c check hwtally::hwtally)
  endif()
  add_check(${name} "code;threads" test_${name})
  add_check(${name}-ordinary code test_${name} ordinary)
  add_dependencies(threads_programs test_${name})
endforeach()
# These use up a user's allowance of locked memory, which all of that user's processes share.
set_tests_properties(scopes scopes-ordinary PROPERTIES RUN_SERIAL ON)
add_program(test_tracepoints.c check hwtally::hwtally)
add_check(tracepoints code ${CMAKE_CURRENT_SOURCE_DIR}/with-tracefs $<TARGET_FILE:test_tracepoints>)

add_program(test_events.c check hwtally::static)
target_sources(test_events PRIVATE fuzz/event_list.c)
add_check(events code test_events)
add_program(test_formulas.c check hwtally::static)
target_sources(test_formulas PRIVATE fuzz/metric_list.c)
add_check(formulas code test_formulas)
add_program(test_call_times.c check hwtally::static)
add_check(call_times code test_call_times)
add_program(test_rdpmc.c check hwtally::static)
add_check(rdpmc code test_rdpmc)
add_program(test_bench_scope.c check hwtally::static)
add_check(bench_scope code test_bench_scope)

# The library and the command again, with src/sys replaced: its inline headers by those in fake/sys, and its
# functions through the linker.
file(GLOB fake_sources CONFIGURE_DEPENDS fake/*.c)
add_library(on_fake_machine OBJECT ${hwtally_library_sources} ${hwtally_cli_sources} ${fake_sources})
target_include_directories(on_fake_machine PUBLIC fake ${PROJECT_SOURCE_DIR}/cli)
hwtally_own_code(on_fake_machine)
hwtally_use_simulator(on_fake_machine)
target_compile_definitions(on_fake_machine PRIVATE main=command_main)
set_source_files_properties(${PROJECT_SOURCE_DIR}/cli/main.c PROPERTIES COMPILE_OPTIONS -Wno-missing-prototypes)
target_link_libraries(on_fake_machine PUBLIC check ${hwtally_dependencies})
foreach(source ${fake_sources})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(STRINGS ${source} definitions REGEX "^(WRAP|MAY_GIVE_[A-Z]+)\\(")
  foreach(definition ${definitions})
    string(REGEX MATCH "([a-z0-9_]+),( \\(|$)" unused "${definition}")
    target_link_options(on_fake_machine INTERFACE LINKER:--wrap=${CMAKE_MATCH_1})
  endforeach()
endforeach()
foreach(name planner real_cpus real_names topdown failures verdict verdict_rates)
  add_program(test_${name}.c on_fake_machine)
  target_include_directories(test_${name} BEFORE PRIVATE fake)
  add_check(${name} code test_${name})
endforeach()
# It runs the same code as `verdict`, only far more often.
set_tests_properties(verdict_rates PROPERTIES LABELS statistics COST 20)
add_check(failures-ordinary code test_failures ordinary in_counting)

if(HWTALLY_FUZZ)
  foreach(name event_list metric_list result_file)
    add_program(fuzz/${name}.c hwtally::static -fsanitize=fuzzer)
  endforeach()
  hwtally_sources(loader_sources cli/load/*.c cli/flatten.c cli/merge.c)
  target_sources(result_file PRIVATE ${loader_sources})
  target_include_directories(result_file PRIVATE ${PROJECT_SOURCE_DIR}/cli)
endif()

# The command, through Python, whose parsers owe nothing to the product's. The system's own has the modules.
add_executable(static_workload_tool programs/workload_tool.c)
hwtally_own_code(static_workload_tool)
target_link_libraries(static_workload_tool PRIVATE workload hwtally::static)
find_program(PYTHON python3 HINTS /usr/bin REQUIRED)

# add_script(NAME LABELS FILE [THROUGH PROGRAM] [ARGUMENTS WORD...]) runs cli/FILE. Its @slow tests become NAME-slow.
function(add_script name labels file)
  cmake_parse_arguments(PARSE_ARGV 3 script "" THROUGH ARGUMENTS)
  set(path ${CMAKE_CURRENT_SOURCE_DIR}/cli/${file})
  set(command ${script_THROUGH} ${PYTHON} -B ${path} ${script_ARGUMENTS})
  add_check(${name} "${labels}" ${command})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};TIER=quick")

  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(STRINGS ${path} slow_marks REGEX "^ *@slow")
  if(slow_marks)
    add_check(${name}-slow "${labels};slow" ${command})
    set_tests_properties(${name}-slow PROPERTIES ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};TIER=slow")
  endif()
endfunction()

foreach(name stat metrics peak catalogue formats report calls diff compare harness other_tools sim_commands sim_verdicts)
  add_script(${name} code test_${name}.py)
endforeach()
add_script(watch "code;threads" test_watch.py)
add_script(exports packaging test_exports.py)
add_script(adoption "packaging;slow" test_adoption.py)

# The library inside other programs, as the present user and, if that is root, as an ordinary one too.
add_subdirectory(hosts)
foreach(name safety life)
  add_script(host-${name} code test_host_${name}.py)
  add_script(host-${name}-ordinary hosts test_host_${name}.py ARGUMENTS ordinary)
endforeach()
add_script(host-programs hosts test_host_programs.py)
add_script(host-programs-ordinary hosts test_host_programs.py ARGUMENTS ordinary)
set(with_tracefs ${CMAKE_CURRENT_SOURCE_DIR}/with-tracefs)
add_script(host-tracepoints code test_host_tracepoints.py THROUGH ${with_tracefs})
add_script(host-tracepoints-ordinary hosts test_host_tracepoints.py THROUGH ${with_tracefs} ARGUMENTS ordinary)

add_check(32-bit "32-bit;slow" ${CMAKE_CURRENT_SOURCE_DIR}/check-32-bit ${PROJECT_BINARY_DIR}/32-bit $<TARGET_FILE:hwtally_cli>)

add_check(guest-build "guest;slow" ${CMAKE_CURRENT_SOURCE_DIR}/guest/prepare ${PROJECT_BINARY_DIR}/guest)
add_script(guest "guest;slow" test_guest.py)
set_tests_properties(guest-build PROPERTIES FIXTURES_SETUP guest)
set_tests_properties(guest PROPERTIES FIXTURES_REQUIRED guest)

# The longest start first, so that no core is left with one of them at the end.
set_tests_properties(sim_commands sim_verdicts harness compare host-safety host-safety-ordinary adoption guest-build guest
                     PROPERTIES COST 20)
