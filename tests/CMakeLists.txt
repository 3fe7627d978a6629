add_library(workload STATIC support/workload.c)
hwtally_own_code(workload)
target_include_directories(workload PUBLIC support)
target_link_libraries(workload PUBLIC pthread)
