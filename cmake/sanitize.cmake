# Builds for tests/sanitize.sh and tests/fuzz.sh.
set(DELTABOLD_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")
if(NOT DELTABOLD_SANITIZE)
  return()
endif()
add_compile_options(-fsanitize=${DELTABOLD_SANITIZE} -fno-sanitize-recover=all -O1 -g1 -D_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=${DELTABOLD_SANITIZE})

if(DELTABOLD_SANITIZE STREQUAL thread)
  # TBB's library is not instrumented, so the loops tell the sanitizer of their forks and joins themselves.
  set_source_files_properties(src/deltabold/core/parallel.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=thread COMPILE_DEFINITIONS DELTABOLD_THREAD_SANITIZER)
else()
  file(GLOB parsers src/deltabold/bids/*.cpp src/deltabold/expr/*.cpp src/deltabold/io/*.cpp
       src/deltabold/learning/rules/*.cpp pipeline/config/*.cpp)
  set_source_files_properties(${parsers} PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endif()
