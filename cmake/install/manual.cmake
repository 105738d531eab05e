# Sets `text` to what `program` prints for the further arguments, as literal roff.
function(capture_output text program)
  execute_process(COMMAND ${program} ${ARGN} OUTPUT_VARIABLE printed OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\\" "\\e" printed "${printed}")
  string(REPLACE "-" "\\-" printed "${printed}")
  string(REPLACE "\n" "\n\\&" printed "${printed}")
  set(${text} "${printed}" PARENT_SCOPE)
endfunction()

# Writes the man page from the program's own help, so that the two cannot differ.
function(write_manual program file)
  capture_output(version ${program} --version)
  capture_output(overview ${program} --help)
  string(REGEX MATCHALL "\n\\\\&  [a-z][a-z\\-]*" commands "${overview}")
  set(sections "")
  foreach(command IN LISTS commands)
    string(REGEX REPLACE "[\n\\& ]" "" command "${command}")
    capture_output(help ${program} ${command} --help)
    string(APPEND sections ".SS ${command}\n.nf\n${help}\n.fi\n")
  endforeach()
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/deltabold.1.in ${file} @ONLY)
endfunction()
