#include "deltabold/io/mat_file.hpp"

#include <fcntl.h>
#include <matio.h>
#include <sys/mman.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <stdexcept>

namespace deltabold::io {
namespace {

using Variable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;
using MatFile = std::unique_ptr<mat_t, decltype(&Mat_Close)>;

Variable create_variable(const char* name, matio_classes kind, matio_types type, std::size_t length,
                         const void* data) {
  std::array<std::size_t, 2> shape{length == 0 ? 0U : 1U, length};
  // matio copies the data, though it asks for a pointer that is not const.
  return {Mat_VarCreate(name, kind, type, 2, shape.data(), const_cast<void*>(data), 0), Mat_VarFree};
}

Variable to_variable(const char* name, const MatValue& value) {
  using Kind = MatValue::Kind;
  if (value.kind == Kind::numbers)
    return create_variable(name, MAT_C_DOUBLE, MAT_T_DOUBLE, value.numbers.size(), value.numbers.data());
  if (value.kind == Kind::text) {
    const std::u16string units = std::filesystem::path(value.text).u16string();
    return create_variable(name, MAT_C_CHAR, MAT_T_UTF16, units.size(), units.data());
  }
  if (value.kind == Kind::cells) {
    Variable cells = create_variable(name, MAT_C_CELL, MAT_T_CELL, value.items.size(), nullptr);
    for (std::size_t i = 0; i < value.items.size(); ++i)
      Mat_VarSetCell(cells.get(), int(i), to_variable(nullptr, value.items[i]).release());
    return cells;
  }
  std::vector<const char*> fields;
  fields.reserve(value.fields.size());
  for (const std::string& field : value.fields) fields.push_back(field.c_str());
  std::array<std::size_t, 2> shape{1, value.items.size() / fields.size()};
  Variable structs(Mat_VarCreateStruct(name, 2, shape.data(), fields.data(), unsigned(fields.size())),
                   Mat_VarFree);
  for (std::size_t i = 0; i < value.items.size(); ++i) {
    Mat_VarSetStructFieldByIndex(structs.get(), i % fields.size(), i / fields.size(),
                                 to_variable(nullptr, value.items[i]).release());
  }
  return structs;
}

}  // namespace

std::string to_mat(const std::vector<std::pair<std::string, MatValue>>& variables) {
  // matio needs a path, writes a few bytes at a time and reports no full disk, so its file is in memory.
  const std::unique_ptr<FILE, int (*)(FILE*)> memory(fdopen(memfd_create("mat", MFD_CLOEXEC), "rb"), fclose);
  if (!memory) throw std::system_error(errno, std::generic_category(), "cannot make a MAT file");
  const std::string path = "/proc/self/fd/" + std::to_string(fileno(memory.get()));
  MatFile file(Mat_CreateVer(path.c_str(), "MATLAB 5.0 MAT-file, written by deltabold", MAT_FT_MAT5),
               Mat_Close);
  for (const auto& [name, value] : variables) {
    if (!file || Mat_VarWrite(file.get(), to_variable(name.c_str(), value).get(), MAT_COMPRESSION_NONE) != 0)
      throw std::runtime_error("cannot write " + name + " into a MAT file");
  }
  file.reset();
  std::string bytes(std::filesystem::file_size(path), '\0');
  // A limit on file size or memory cuts it short just as silently, but then leaves no room for another byte.
  if (const int error = posix_fallocate(fileno(memory.get()), static_cast<off_t>(bytes.size()), 1))
    throw std::system_error(error, std::generic_category(), "cannot make a MAT file");
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), memory.get()));
  return bytes;
}

}  // namespace deltabold::io
