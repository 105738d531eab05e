cmake_minimum_required(VERSION 3.25)
project(own_model LANGUAGES C CXX)

set(DELTABOLD_GIT "" CACHE STRING "A git URL to build deltabold from, in place of an installed one")
if(DELTABOLD_GIT)
  include(FetchContent)
  FetchContent_Declare(deltabold GIT_REPOSITORY ${DELTABOLD_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(deltabold)
else()
  find_package(deltabold 0.1 REQUIRED)
endif()

add_executable(own_model own_model.cpp)
target_link_libraries(own_model PRIVATE deltabold::deltabold)
