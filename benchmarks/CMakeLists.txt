function(add_benchmark name)
  add_executable(bench_${name} ${name}.c ${ARGN})
  hwtally_own_code(bench_${name})
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(bench_${name} PRIVATE hwtally::hwtally workload)
endfunction()

add_benchmark(reads timing.c)
add_benchmark(regions timing.c)
