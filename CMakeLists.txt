cmake_minimum_required(VERSION 3.25)
project(deltabold VERSION 0.2.0 LANGUAGES C CXX DESCRIPTION "Model-based fMRI, from choices to brain maps")

option(DELTABOLD_TESTS "Build the tests" OFF)
option(DELTABOLD_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CCACHE_PROGRAM ccache)
if(PROJECT_IS_TOP_LEVEL AND CCACHE_PROGRAM AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE_PROGRAM})
endif()

# No fast-math and no silent fused multiply-add: the policy-gradient likelihood is chaotic in places.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -ffp-contract=off
                    -fno-math-errno $<$<BOOL:${DELTABOLD_WERROR}>:-Werror>)

# GCC 12 finds overlapping copies in every `"text" + std::string`.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)
endif()

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/sanitize.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/deltabold/*.cpp)
add_library(deltabold_library STATIC ${library_sources})
# At -O3, GCC 12 reports the empty location of a brace-initialised Diagnostic as uninitialised.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  file(GLOB_RECURSE analysis_sources CONFIGURE_DEPENDS src/deltabold/analysis/*.cpp src/deltabold/study/cohort*.cpp)
  set_source_files_properties(${analysis_sources} PROPERTIES COMPILE_OPTIONS "-Wno-maybe-uninitialized")
endif()
set_target_properties(deltabold_library PROPERTIES OUTPUT_NAME deltabold)
target_include_directories(deltabold_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
target_compile_definitions(deltabold_library PUBLIC EIGEN_DONT_PARALLELIZE)
target_link_libraries(deltabold_library
  PUBLIC Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE Boost::headers TBB::tbb hwy::hwy taocpp::pegtl nifti csv utf8proc PkgConfig::isal PkgConfig::xxhash
          PkgConfig::matio PkgConfig::openblas)

file(GLOB_RECURSE pipeline_sources CONFIGURE_DEPENDS pipeline/*.cpp)
list(FILTER pipeline_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(deltabold_pipeline STATIC ${pipeline_sources})
target_include_directories(deltabold_pipeline PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(deltabold_pipeline PUBLIC deltabold_library PRIVATE spdlog::spdlog yaml-cpp PkgConfig::xxhash)
set_source_files_properties(pipeline/fingerprint/version.cpp PROPERTIES COMPILE_DEFINITIONS DELTABOLD_VERSION="${PROJECT_VERSION}")
include(cmake/report.cmake)
embed_files(deltabold_pipeline configs/li_daw.yaml configs/simulations/li_daw.yaml ${report_files})
# The pipeline holds no numerics, so more optimisation would only slow the build.
target_compile_options(deltabold_pipeline PUBLIC $<$<CONFIG:Release>:-O1>)

add_executable(deltabold pipeline/cli/main.cpp)
target_link_libraries(deltabold PRIVATE deltabold_pipeline CLI11::CLI11)

if(DELTABOLD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/install.cmake)
