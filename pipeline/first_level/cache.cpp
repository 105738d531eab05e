#include "pipeline/first_level/cache.hpp"

#include <fmt/core.h>

#include <fstream>
#include <random>

#include "pipeline/runtime/log.hpp"

// A file holds the inputs' fingerprint, the globals, the series in its memory layout, and a checksum.
namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;

/// Passes the data to `transfer` in chunks that are still in the CPU cache when they are hashed.
template <class Data, class Transfer>
std::string transfer_with_checksum(Data& data, Transfer transfer) {
  Fingerprint checksum;
  const auto transfer_chunks = [&](auto values) {
    constexpr std::size_t step = 1 << 16;
    for (std::size_t done = 0; done < values.size(); done += step) {
      const auto chunk = values.subspan(done, std::min(step, values.size() - done));
      transfer(chunk.data(), static_cast<std::streamsize>(chunk.size_bytes()));
      checksum.add_text(std::string_view(reinterpret_cast<const char*>(chunk.data()), chunk.size_bytes()));
    }
  };
  transfer_chunks(std::span(data.globals));
  transfer_chunks(data.series.get_storage());
  return checksum.get_digest();
}

bool read_expected_text(std::istream& in, const std::string& expected) {
  std::string actual(expected.size(), '\0');
  return in.read(actual.data(), static_cast<std::streamsize>(actual.size())) && actual == expected;
}

}  // namespace

std::optional<analysis::RunData> CacheEntry::read_run_data(
    const std::function<analysis::RunData()>& allocate) const {
  std::ifstream in(file, std::ios::binary);
  if (!read_expected_text(in, inputs.get_digest())) return std::nullopt;
  analysis::RunData data = allocate();
  const std::string checksum = transfer_with_checksum(
      data, [&](void* chunk, std::streamsize size) { in.read(static_cast<char*>(chunk), size); });
  if (!read_expected_text(in, checksum)) return std::nullopt;
  return data;
}

void CacheEntry::write_run_data(const analysis::RunData& data) const {
  std::error_code failure;
  fs::create_directories(file.parent_path(), failure);
  const fs::path partial = fmt::format("{}.{:08x}.partial", file.string(), std::random_device()());
  std::ofstream out(partial, std::ios::binary);
  out << inputs.get_digest();
  const std::string checksum = transfer_with_checksum(data, [&](const void* chunk, std::streamsize size) {
    out.write(static_cast<const char*>(chunk), size);
  });
  out << checksum;
  out.close();
  if (out) fs::rename(partial, file, failure);
  if (out && !failure) return;
  fs::remove(partial, failure);
  log_info(fmt::format("cannot write to the cache {}, so the images will be read again next time",
                       file.parent_path().string()));
}

}  // namespace deltabold::pipeline
