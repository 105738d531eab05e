find_package(GTest REQUIRED)
include(GoogleTest)

# Tests spend their time in the library, so optimising them would only slow the build.
add_compile_options(-O0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC deltabold_library GTest::gmock GTest::gtest_main)
# The paths go into a generated file, so that the other objects do not depend on where the checkout is.
configure_file(support/paths.cpp.in paths.cpp @ONLY)
target_sources(test_support PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/paths.cpp)

# One program per folder: test_io, test_glm, test_end_to_end_group and so on.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(TRANSFORM test_sources REPLACE "/[^/]*$" "" OUTPUT_VARIABLE test_folders)
list(REMOVE_DUPLICATES test_folders)
foreach(folder IN LISTS test_folders)
  string(REPLACE "/" "_" name "test_${folder}")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE test_support)
  if(folder MATCHES "^pipeline")
    target_link_libraries(${name} PRIVATE deltabold_pipeline)
  elseif(folder MATCHES "^end_to_end")
    add_dependencies(${name} deltabold)
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST)
endforeach()

if(DELTABOLD_SANITIZE MATCHES address)
  add_executable(fuzzer EXCLUDE_FROM_ALL pipeline/parsers.cpp)
  target_link_libraries(fuzzer PRIVATE -fsanitize=fuzzer test_support deltabold_pipeline)
endif()
