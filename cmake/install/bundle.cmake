# Installs every shared library that `program` needs, except the C library, which must be the system's own.
# The notices of their Debian packages go with them, and a list of those packages' sources.
function(bundle_libraries program library_directory notice_directory)
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} RESOLVED_DEPENDENCIES_VAR libraries
       PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|mvec|dl|rt|pthread|resolv)\\.so")
  set(notices ${CMAKE_INSTALL_PREFIX}/${notice_directory})
  set(sources "library\tdebian_source\tversion\n")
  foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME name)
    file(REAL_PATH ${library} file)
    file(INSTALL ${file} DESTINATION ${CMAKE_INSTALL_PREFIX}/${library_directory} RENAME ${name})

    # dpkg may know the file under /lib.
    string(REGEX REPLACE "^/usr" "" path_without_usr ${file})
    execute_process(COMMAND dpkg-query --search ${file} ${path_without_usr} OUTPUT_VARIABLE owner ERROR_QUIET)
    if(NOT owner MATCHES "^([^:]+):")
      message(WARNING "No Debian package owns ${file}: add its licence before you distribute the tarball")
      continue()
    endif()
    set(package ${CMAKE_MATCH_1})
    execute_process(COMMAND dpkg-query --show "--showformat=\${source:Package}\t\${source:Version}" ${package}
                    OUTPUT_VARIABLE source)
    string(APPEND sources "${name}\t${source}\n")
    file(REAL_PATH /usr/share/doc/${package}/copyright notice)
    file(INSTALL ${notice} DESTINATION ${notices} RENAME ${package})
  endforeach()
  # The notices refer to these for the full texts.
  if(EXISTS /usr/share/common-licenses)
    file(INSTALL /usr/share/common-licenses DESTINATION ${notices})
  endif()
  file(WRITE $ENV{DESTDIR}${notices}/sources.tsv "${sources}")
endfunction()
