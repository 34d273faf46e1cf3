#include "app/vectors/vector_folder.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "app/io/output_file.hpp"
#include "app/model/error.hpp"
#include "app/model/host.hpp"
#include "app/vectors/file_words.hpp"

namespace fhegpu::io {
namespace {

using Json = nlohmann::ordered_json;

/// CBOR spends nine bytes on most words.
constexpr size_t kEncodedWordBytes = 9;

/// 0 stands for 2^scalar_bits.
Json modulus(int bits, int scalar_bits) {
  return {{"modulus", bits == scalar_bits ? 0 : Word{1} << bits}, {"scalar_bits", scalar_bits}};
}

/// `fields` go between the data and its modulus. A scalar of 32 bits is a word's top half.
Json entity(std::span<const Word> words, Modulus stored, const Json& fields = Json::object()) {
  const auto [bits, scalar_bits] = stored;
  // An ordered object copies its members when it grows, so the data comes last.
  Json json{{"data", nullptr}};
  json.update(fields);
  json["ciphertext_modulus"] = modulus(bits, scalar_bits);
  Json::array_t data;
  data.reserve(words.size());
  for (const Word word : words) data.emplace_back(word >> (kWordBits - scalar_bits));
  json["data"] = std::move(data);
  return json;
}

Json ggsw_fields(const Parameters& set) {
  return {{"glwe_size", set.glwe_size()},
          {"polynomial_size", set.polynomial_size},
          {"decomp_base_log", set.pbs.base_log}};
}

void write(const std::filesystem::path& folder, const std::string& name, const Json& json) {
  std::string bytes;
  Json::to_cbor(json, bytes);
  write_file(folder / (name + ".cbor"), bytes);
}

}  // namespace

VectorFolder::VectorFolder(std::filesystem::path folder, Parameters set)
    : folder_(std::move(folder)), set_(std::move(set)) {
  const size_t words =
      set_.ggsw_count() * set_.ggsw_words() + set_.keyswitch_rows() * (set_.lwe_dimension + 1);
  // Two copies as words, one as JSON values, and the encoding in a string that doubles as it grows.
  require_host_bytes(words * (2 * sizeof(Word) + sizeof(Json) + 2 * kEncodedWordBytes),
                     "the vectors' keys");

  create_folder(folder_);
  const size_t free = std::filesystem::space(folder_).available;
  if (words * kEncodedWordBytes > free) {
    throw BackendError(fmt::format("too little disk space in {}: {} bytes needed, {} free",
                                   folder_.string(), words * kEncodedWordBytes, free));
  }
}

void VectorFolder::write_secret_key(const std::string& name, std::span<const Word> bits) const {
  write(folder_, name, {{"data", Json::array_t(bits.begin(), bits.end())}});
}

void VectorFolder::write_large_lwe(const std::string& name, std::span<const Word> lwe) const {
  write(folder_, name, entity(lwe, torus_modulus(set_)));
}

void VectorFolder::write_small_lwe(const std::string& name, std::span<const Word> lwe) const {
  write(folder_, name, entity(lwe, small_modulus(set_)));
}

void VectorFolder::write_switched_lwe(const std::string& name,
                                      std::span<const Degree> degrees) const {
  std::vector<Word> words(degrees.begin(), degrees.end());
  for (Word& word : words) word <<= kWordBits - set_.degree_bits();
  write(folder_, name, entity(words, {set_.degree_bits(), set_.torus_bits}));
}

void VectorFolder::write_lwe_list(const std::string& name, const LweList& lwes) const {
  write(folder_, name, entity(lwes.values(), torus_modulus(set_), {{"lwe_size", lwes.width()}}));
}

void VectorFolder::write_glwe(const std::string& name, std::span<const Word> glwe) const {
  write(folder_, name,
        entity(glwe, torus_modulus(set_), {{"polynomial_size", set_.polynomial_size}}));
}

void VectorFolder::write_ggsw(const std::string& name, std::span<const Word> ggsw) const {
  write(folder_, name, entity(ggsw, torus_modulus(set_), ggsw_fields(set_)));
}

void VectorFolder::write_keyswitch_key(const std::string& name, std::span<const Word> key) const {
  write(folder_, name,
        entity(key, small_modulus(set_),
               {{"decomp_base_log", set_.keyswitch.base_log},
                {"decomp_level_count", set_.keyswitch.levels},
                {"output_lwe_size", set_.lwe_dimension + 1}}));
}

void VectorFolder::write_bootstrap_key(const std::string& name, std::span<const Word> key) const {
  Json fields = ggsw_fields(set_);
  fields["decomp_level_count"] = set_.pbs.levels;
  Json json{{"ggsw_list", nullptr}};
  if (set_.multi_bit()) json["grouping_factor"] = set_.grouping_factor;
  json["ggsw_list"] = entity(key, torus_modulus(set_), fields);
  write(folder_, name, json);
}

void VectorFolder::remove(const std::string& name) const {
  const std::filesystem::path file = folder_ / (name + ".cbor");
  std::error_code error;
  std::filesystem::remove(file, error);
  if (error) throw InputError(fmt::format("{}: cannot remove: {}", file.string(), error.message()));
}

}  // namespace fhegpu::io
