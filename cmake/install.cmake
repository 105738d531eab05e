# Three components: `program`, `development` (the library, for other CMake projects) and `libraries`
# (the shared libraries that the program needs, which only the tarball holds).
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(deltabold::deltabold ALIAS deltabold_library)
set_target_properties(deltabold_library PROPERTIES EXPORT_NAME deltabold)
target_compile_features(deltabold_library INTERFACE cxx_std_20)

if(NOT PROJECT_IS_TOP_LEVEL)
  # A project that fetches this one builds only what it links to.
  set_target_properties(deltabold deltabold_pipeline PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()

set(template_directory ${CMAKE_CURRENT_LIST_DIR}/install)

set(bundle_directory lib/deltabold)
# The same path in the build tree, where CMake would otherwise pad it with entries for the working directory.
set_target_properties(deltabold PROPERTIES INSTALL_RPATH "$ORIGIN/../${bundle_directory}" BUILD_WITH_INSTALL_RPATH ON
                                           INSTALL_RPATH_USE_LINK_PATH ON)
# Unlike a RUNPATH, an RPATH also finds the libraries' own libraries, and takes precedence over LD_LIBRARY_PATH.
target_link_options(deltabold PRIVATE LINKER:--disable-new-dtags)
# But nifticlib has a RUNPATH of its own, so the program must load what it needs.
target_link_options(deltabold PRIVATE "LINKER:--push-state,--no-as-needed,${ZNZ_LIBRARY},-lz,--pop-state")

install(TARGETS deltabold COMPONENT program)
install(FILES README.md CHANGELOG.md TYPE DOC COMPONENT program)
install(DIRECTORY docs configs examples TYPE DOC COMPONENT program)
install(FILES ${template_directory}/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME deltabold COMPONENT program)
install(CODE "include(\"${template_directory}/manual.cmake\")
              write_manual(\"$<TARGET_FILE:deltabold>\" \"${PROJECT_BINARY_DIR}/deltabold.1\")" COMPONENT program)
install(FILES ${PROJECT_BINARY_DIR}/deltabold.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT program)

# These are compiled into the program, so their licences go wherever it goes.
foreach(package IN ITEMS libboost-math-dev libcli11-dev libeigen3-dev libfmt-dev libhwy-dev libkainjow-mustache-dev
                         libspdlog-dev nlohmann-json3-dev tao-pegtl-dev)
  # The notice of Boost's own files is in the package with the version in its name.
  string(REPLACE "libboost-math" "libboost${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR}" package ${package})
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME ${package} OPTIONAL COMPONENT program)
endforeach()

install(CODE "include(\"${template_directory}/bundle.cmake\")
              bundle_libraries(\"$<TARGET_FILE:deltabold>\" ${bundle_directory} ${CMAKE_INSTALL_DOCDIR}/licences)"
        COMPONENT libraries EXCLUDE_FROM_ALL)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/deltabold)
install(TARGETS deltabold_library EXPORT targets COMPONENT development INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY src/deltabold TYPE INCLUDE COMPONENT development FILES_MATCHING PATTERN *.hpp)
install(EXPORT targets NAMESPACE deltabold:: DESTINATION ${package_directory} COMPONENT development)
# Before 1.0, any minor version may break the API.
write_basic_package_version_file(deltabold-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${template_directory}/deltabold-config.cmake ${PROJECT_BINARY_DIR}/deltabold-config-version.cmake
              cmake/dependencies.cmake DESTINATION ${package_directory} COMPONENT development)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PROJECT_CONFIG_FILE ${template_directory}/packages.cmake)
set(CPACK_PACKAGE_CONTACT "The deltabold developers" CACHE STRING "The maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION "Fits learning models to choices, and their signals to fMRI data.")
set(CPACK_PACKAGE_FILE_NAME deltabold-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
include(CPack)

# A sanitized build is not for installing: nothing else could link it.
if(DELTABOLD_TESTS AND NOT DELTABOLD_SANITIZE)
  # The test builds the example against an installation. This target is for editors and clang-tidy.
  add_executable(own_model EXCLUDE_FROM_ALL examples/own_model/own_model.cpp)
  target_link_libraries(own_model PRIVATE deltabold::deltabold)
  foreach(test_case IN ITEMS program library version tarball deb)
    add_test(NAME Install.${test_case}
             COMMAND ${PROJECT_SOURCE_DIR}/tests/install/check.sh ${test_case} ${PROJECT_BINARY_DIR})
    set_tests_properties(Install.${test_case} PROPERTIES LABELS install TIMEOUT 600 RESOURCE_LOCK install
                                                         SKIP_RETURN_CODE 77)
  endforeach()
endif()
