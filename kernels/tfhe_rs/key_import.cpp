// The C interface's functions that open a server key of TFHE-rs, and import its keys. They import
// through fhegpu.h, as a program that had decoded the file itself would.

#include <algorithm>
#include <memory>
#include <tuple>
#include <vector>

#include "fhegpu/tfhe_rs.h"
#include "kernels/api/c_calls.hpp"
#include "kernels/api/key.hpp"
#include "kernels/tfhe_rs/server_key.hpp"

using namespace fhegpu::kernels;

// NOLINTNEXTLINE(readability-identifier-naming): the C interface names it.
struct fhegpu_tfhe_rs_server_key : tfhe_rs::ServerKey {};

namespace {

/// The size of fhegpu_tfhe_rs_source in its first release; see read_sized().
constexpr size_t kFirstSourceBytes = 40;
/// The most bytes that are read from a source at once, which tfhe_rs.h promises.
constexpr size_t kPieceBytes = size_t{1} << 20;

/// Returns the GLWE noise of the built-in set with this shape, or zero if there is none. The
/// modulus switch does not count, since TFHE-rs has changed it in sets whose keys stayed the same.
double noise_of_builtin_like(const fhegpu_parameter_set& set) {
  const auto shape = [](const fhegpu_parameter_set& s) {
    return std::tie(s.lwe_dimension, s.glwe_dimension, s.polynomial_size, s.pbs_base_log,
                    s.pbs_levels, s.keyswitch_base_log, s.keyswitch_levels, s.message_modulus,
                    s.carry_modulus, s.grouping_factor, s.small_modulus_bits, s.small_key_choice,
                    s.word_bytes);
  };
  fhegpu_parameter_set builtin = set;
  for (size_t i = 0; const char* name = fhegpu_builtin_set_name(i); ++i) {
    fhegpu_builtin_set(name, &builtin);
    if (shape(builtin) == shape(set)) return builtin.glwe_noise_deviation;
  }
  return 0;
}

fhegpu_tfhe_rs_server_key* new_server_key(tfhe_rs::Source source) {
  tfhe_rs::ServerKey key = tfhe_rs::ServerKey::read(std::move(source));
  key.set.glwe_noise_deviation = noise_of_builtin_like(key.set);
  key.rand_set.glwe_noise_deviation = key.set.glwe_noise_deviation;
  return new fhegpu_tfhe_rs_server_key{std::move(key)};
}

const tfhe_rs::ServerKey& file_of(const fhegpu_tfhe_rs_server_key* server_key) {
  require_not_null(server_key, "server_key");
  return *server_key;
}

using OwnedKey = std::unique_ptr<fhegpu_key, decltype(&fhegpu_key_destroy)>;

/// What the caller asks of an imported key.
struct Request {
  const fhegpu_context* context;
  const fhegpu_parameter_set* set;
  const char* variant;
};

/// Imports the key `stored`, whose words are those of `stored_set`.
OwnedKey imported(const tfhe_rs::Source& source, const tfhe_rs::SeededKey& stored,
                  const fhegpu_parameter_set& stored_set, fhegpu_key_kind kind, Request request) {
  const auto found = KeyLayout::of(&stored_set, kind).shape;
  const auto wanted = KeyLayout::of(request.set, kind).shape;
  for (size_t i = 0; i < found.size(); ++i) {
    if (found[i].value == wanted[i].value) continue;
    throw InvalidArgument("set: its ", found[i].name, " is ", wanted[i].value,
                          ", but that of the key in ", source.name, " is ", found[i].value);
  }

  const fhegpu_key_options options{sizeof(options), &stored.seed, request.variant, 0};
  fhegpu_key* created = nullptr;
  throw_if_failed(fhegpu_key_create(request.context, request.set, kind, &options, &created));
  OwnedKey key(created, fhegpu_key_destroy);
  const auto [offset, bytes] = stored.bodies;
  std::vector<std::byte> buffer(std::min<u64>(kPieceBytes, bytes));
  for (u64 done = 0; done < bytes; done += buffer.size()) {
    const auto piece = std::span(buffer).first(std::min<u64>(buffer.size(), bytes - done));
    source.read(offset + done, piece);
    throw_if_failed(fhegpu_key_import(key.get(), piece.data(), piece.size()));
  }
  return key;
}

OwnedKey imported(const tfhe_rs::ServerKey& file, fhegpu_key_kind kind, Request request) {
  if (file.keys.contains(kind))
    return imported(file.source, file.keys.at(kind), file.set, kind, request);
  if (file.left_out.contains(kind)) throw NoKernel(file.left_out.at(kind).c_str());
  // A layout calls the squashing drift key a drift key, like the main one.
  const bool is_squashing_drift = kind == FHEGPU_SQUASHING_DRIFT_KEY;
  KeyLayout absent = KeyLayout::of(&file.set, FHEGPU_KEYSWITCH_KEY);
  absent.kind = is_squashing_drift ? FHEGPU_DRIFT_KEY : kind;
  throw NoKernel(file.source.name.c_str(), ": has no ", is_squashing_drift ? "squashing " : "",
                 absent.name());
}

}  // namespace

fhegpu_status fhegpu_tfhe_rs_open(const char* path, fhegpu_tfhe_rs_server_key** server_key) {
  return create(server_key, "server_key", [&] {
    require_not_null(path, "path");
    return new_server_key(tfhe_rs::Source::of_file(path));
  });
}

fhegpu_status fhegpu_tfhe_rs_open_source(const fhegpu_tfhe_rs_source* source,
                                         fhegpu_tfhe_rs_server_key** server_key) {
  return create(server_key, "server_key", [&] {
    require_not_null(source, "source");
    const fhegpu_tfhe_rs_source given = read_sized(source, "source", kFirstSourceBytes);
    if (given.read == nullptr) throw InvalidArgument("source.read: is null");
    const std::string name = given.name == nullptr ? "source" : given.name;
    const auto read = [given, name](u64 offset, std::span<std::byte> piece) {
      if (const int code = given.read(given.user, offset, piece.data(), piece.size()); code != 0) {
        throw Failure(name.c_str(), ": source.read returned ", code, " for the ", piece.size(),
                      " bytes from byte ", offset, " on");
      }
    };
    return new_server_key({name, given.bytes, read});
  });
}

void fhegpu_tfhe_rs_close(fhegpu_tfhe_rs_server_key* server_key) { delete server_key; }

fhegpu_status fhegpu_tfhe_rs_set(const fhegpu_tfhe_rs_server_key* server_key,
                                 fhegpu_parameter_set* set) {
  return status_of([&] { write_sized(file_of(server_key).set, set, "set"); });
}

fhegpu_status fhegpu_tfhe_rs_rand_set(const fhegpu_tfhe_rs_server_key* server_key,
                                      fhegpu_parameter_set* rand_set) {
  return status_of([&] { write_sized(file_of(server_key).rand_set, rand_set, "rand_set"); });
}

int fhegpu_tfhe_rs_has_key(const fhegpu_tfhe_rs_server_key* server_key, fhegpu_key_kind kind) {
  return server_key != nullptr && server_key->keys.contains(kind) ? 1 : 0;
}

fhegpu_status fhegpu_tfhe_rs_import_key(const fhegpu_tfhe_rs_server_key* server_key,
                                        const fhegpu_context* context,
                                        const fhegpu_parameter_set* set, fhegpu_key_kind kind,
                                        const char* variant, fhegpu_key** key) {
  return create(key, "key", [&] {
    const tfhe_rs::ServerKey& file = file_of(server_key);
    require_range("kind", kind, FHEGPU_KEYSWITCH_KEY, FHEGPU_SQUASHING_DRIFT_KEY);
    OwnedKey result = imported(file, kind, {context, set, variant});
    const auto carry = [&](const fhegpu_drift& drift, fhegpu_key_kind drift_kind) {
      if (drift.zeros == 0) return;
      result->key.set_drift_key(imported(file, drift_kind, {context, set, nullptr})->key);
    };
    if (kind == FHEGPU_BOOTSTRAP_KEY) carry(read_set(set).drift, FHEGPU_DRIFT_KEY);
    if (kind == FHEGPU_SQUASHING_KEY)
      carry(read_set(set).squashing_drift, FHEGPU_SQUASHING_DRIFT_KEY);
    return result.release();
  });
}

fhegpu_status fhegpu_tfhe_rs_import_rand_key(const fhegpu_tfhe_rs_server_key* server_key,
                                             const fhegpu_context* context,
                                             const fhegpu_parameter_set* rand_set,
                                             const char* variant, fhegpu_key** key) {
  return create(key, "key", [&] {
    const tfhe_rs::ServerKey& file = file_of(server_key);
    return imported(file.source, file.rand_key, file.rand_set, FHEGPU_BOOTSTRAP_KEY,
                    {context, rand_set, variant})
        .release();
  });
}
